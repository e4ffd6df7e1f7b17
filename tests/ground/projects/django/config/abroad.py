from .settings import *

POSTAGE = 9
