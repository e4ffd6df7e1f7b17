#[test]
fn adds() {
    marks::mark("stock api adds");
    assert_eq!(stock::refill(8), 20);
}
