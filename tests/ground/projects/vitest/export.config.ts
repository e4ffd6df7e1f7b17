export default {
  test: { setupFiles: ["test/mark.ts"], env: { SHOP_REGION: "abroad" } },
};
