import { total } from "./cart";

export const due = total([{ name: "tea", price: 2 }]);
