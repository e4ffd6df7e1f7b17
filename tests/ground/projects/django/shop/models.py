from django.db import models


class Item(models.Model):
    cents = models.IntegerField(default=200)
