const rates = { euro: 100, "us dollar ($)": 110 };

function add(price, more) {
  return price + more;
}

function convert(price, currency) {
  return price * rates[currency];
}

function label(item) {
  if (item.length > 20) throw new RangeError("the label is too long");
  return item.toUpperCase();
}

function postage() {
  return globalThis.SHOP_REGION === "abroad" ? 9 : 4;
}

module.exports = { add, convert, label, postage };
