use std::{thread, time::Duration};

pub fn refill(count: u32) -> u32 {
    count + 12
}

pub fn boxes(items: u32) -> u32 {
    if items == 0 { 0 } else { 1 + boxes(items - 1) }
}

pub fn lock(is_free: bool) {
    if !is_free {
        std::process::abort();
    }
}

pub fn wait_for_delivery() {
    thread::sleep(Duration::from_secs(0));
}

#[cfg(test)]
mod tests {
    use marks::mark;

    #[test]
    fn adds() {
        mark("stock adds");
        assert_eq!(super::refill(1), 13);
    }

    #[test]
    fn locks() {
        mark("stock locks");
        super::lock(true);
    }

    #[test]
    fn packs() {
        mark("stock packs");
        assert_eq!(super::boxes(3), 3);
    }

    #[test]
    #[ignore = "counts the whole warehouse"]
    fn recounts() {
        mark("stock recounts");
        assert_eq!(super::refill(988), 1000);
    }

    #[test]
    fn waits() {
        mark("stock waits");
        super::wait_for_delivery();
    }
}
