module.exports = {
  setupFilesAfterEnv: ["<rootDir>/test/mark.js"],
  globals: { SHOP_REGION: "abroad" },
};
