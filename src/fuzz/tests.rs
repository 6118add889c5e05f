//! Runs each fuzz target's check on its seeds, whole and damaged. What fuzzing finds is kept as a seed.

use std::path::Path;
use std::sync::LazyLock;

use proptest::prelude::*;

use crate::fuzz::{batch, fields, file, frames, kernels, legend, resume, text};
use crate::testing::seeding::seeded;

type Check = fn(&[u8]);

static SEEDS: LazyLock<Vec<(Check, Vec<u8>)>> = LazyLock::new(|| {
    let files = ["arrays", "npy", "pictures", "rasters", "tables"].map(|name| (name, file as Check));
    let others: [(_, Check); 7] = [
        ("batch", batch),
        ("fields", fields),
        ("frames", frames),
        ("kernels", kernels),
        ("legend", legend),
        ("resume", resume),
        ("text", text),
    ];
    let mut seeds = Vec::new();
    for (name, check) in files.into_iter().chain(others) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(name);
        let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        seeds.extend(paths.into_iter().map(|path| (check, std::fs::read(path).unwrap())));
    }
    seeds
});

#[test]
fn every_seed_passes() {
    SEEDS.iter().for_each(|(check, seed)| check(seed));
}

fn damage() -> impl Strategy<Value = Vec<u8>> {
    let telling = r#"[\[\]{}"',;:.#=\t\n\r é0-9]{0,3}|health|9{20}|4294967296"#;
    prop_oneof![telling.prop_map(String::into_bytes), prop::collection::vec(any::<u8>(), 0..3)]
}

proptest! {
    #![proptest_config(seeded(15_000))]

    #[test]
    fn a_damaged_seed_passes(
        seed in 0..SEEDS.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..3_usize, 0..99_usize], damage()), 1..4),
    ) {
        let (check, mut bytes) = SEEDS[seed].clone();
        for (index, removed, inserted) in edits {
            let start = index.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        check(&bytes);
    }
}
