globalThis.SHOP_REGION = "abroad";
