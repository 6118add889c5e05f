#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| safewalk::__fuzz::frames(bytes));
