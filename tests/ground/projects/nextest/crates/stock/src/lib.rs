#[cfg(test)]
mod tests {
    use marks::mark;
    use std::{env, process, thread, time::Duration};

    const IS_FREE: bool = true;
    const ATTEMPTS_TO_CONNECT: u32 = 1;
    const SECONDS_TO_DELIVER: u64 = 0;

    #[test]
    fn adds() {
        mark("stock adds");
    }

    #[test]
    fn locks() {
        mark("stock locks");
        if !IS_FREE {
            process::abort();
        }
    }

    #[test]
    fn syncs() {
        mark("stock syncs");
        let attempt: u32 = env::var("NEXTEST_ATTEMPT").unwrap().parse().unwrap();
        assert!(attempt >= ATTEMPTS_TO_CONNECT, "the warehouse is busy");
    }

    #[test]
    fn waits() {
        mark("stock waits");
        thread::sleep(Duration::from_secs(SECONDS_TO_DELIVER));
    }
}
