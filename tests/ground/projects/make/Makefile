all: till stock

till:
	$(MAKE) -C till

stock:
	$(MAKE) -C stock SHELVES=3

.PHONY: all till stock
