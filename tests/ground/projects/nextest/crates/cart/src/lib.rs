pub fn total(items: u32) -> u32 {
    items * 110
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
}
