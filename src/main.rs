fn main() -> std::process::ExitCode {
    whyred::command_line()
}
