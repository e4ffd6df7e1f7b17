pub fn total(items: u32) -> u32 {
    items * 110
}

/// ```
/// marks::mark("cart doc shipping");
/// assert_eq!(cart::shipping(), 490);
/// ```
pub fn shipping() -> u32 {
    490
}

/// ```
/// marks::mark("cart doc wrapping");
/// assert_eq!(cart::wrapping(), 150);
/// ```
pub fn wrapping() -> u32 {
    100 + 50
}

#[cfg(feature = "coupons")]
pub fn coupon(total: u32) -> u32 {
    total - 25
}

#[cfg(test)]
mod tests {
    use marks::mark;

    #[test]
    fn adds() {
        mark("cart adds");
        assert_eq!(super::total(5), 550);
    }

    #[test]
    fn adds_nothing() {
        mark("cart adds_nothing");
        assert_eq!(super::total(0), 0);
    }

    #[test]
    #[cfg(feature = "coupons")]
    fn takes_a_coupon() {
        mark("cart takes_a_coupon");
        assert_eq!(super::coupon(100), 75);
    }
}
