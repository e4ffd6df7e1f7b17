export default [{ ignores: ["dist"] }, { rules: { "no-undef": "error", eqeqeq: "warn" } }];
