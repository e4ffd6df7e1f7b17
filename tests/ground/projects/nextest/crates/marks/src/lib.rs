use std::{env, fs::File, io::Write};

pub fn mark(name: &str) {
    let path = env::var("GROUND_MARKS").unwrap();
    let mut file = File::options().append(true).open(path).unwrap();
    file.write_all(format!("{name}\n").as_bytes()).unwrap();
}
