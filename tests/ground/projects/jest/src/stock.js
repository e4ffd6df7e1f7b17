let calls = 0;

async function reserve() {
  return "reserved";
}

function isReady() {
  calls += 1;
  return calls > 0;
}

module.exports = { isReady, reserve };
