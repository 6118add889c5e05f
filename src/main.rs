//! The `safewalk` binary. Its code lives in the library, where it can reach what the library keeps private.

#[global_allocator]
static ALLOCATOR: safewalk::__Allocator = safewalk::__Allocator;

fn main() -> std::process::ExitCode {
    safewalk::__main(std::env::args_os().collect()).into()
}
