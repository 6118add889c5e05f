//! `--threshold`, and the files of 0s and 1s that it could flatten.

use crate::files::{npy, png};
use crate::support::patterns;
use crate::{Folder, assert_refused, least};

#[test]
fn a_threshold_takes_numbers_from_it_upward_and_pixels_below_it() {
    let pixels = png(&patterns::checkerboard(1, 5), [205, 204], |image| image);
    for file in [&b"204 205 0.5 1e9 1"[..], &npy(&[1, 5], "<f8", false, &[204, 205, 0, 255, 1]), &pixels] {
        assert!(Folder::new().pipe(file, "solve - --json --threshold 205").quiet().contains("\"min_health\":3"));
        assert!(
            Folder::new().pipe(file, "solve - --json --threshold 205 --invert").quiet().contains("\"min_health\":4")
        );
    }
}

#[test]
fn a_narrow_float_that_equals_the_threshold_reaches_it() {
    let mut file = npy(&[1, 1], ">f4", false, &[0]);
    file.splice(file.len() - 4.., 0.7_f32.to_be_bytes());
    assert!(Folder::new().pipe(file, "solve - --json --threshold 0.7").quiet().contains("\"min_health\":2"));
}

#[test]
fn zeros_and_ones_that_it_would_flatten_are_refused() {
    for (file, threshold) in [("[[1,0,1]]", "7"), ("1 0 1", "0"), ("1,#\n0,1", "1.5")] {
        assert_refused(file, &format!("--threshold {threshold}"), "which --threshold would make all alike");
    }
    assert_eq!(least("101", "--threshold 0.5"), "3");
    assert_eq!(least("000", "--threshold 7"), "1");
    assert_eq!(least("[[1,0,1,3]]", "--threshold 7"), "1");
    assert_eq!(least(npy(&[1, 2], "|b1", false, &[1, 1]), "--threshold 7"), "3");
}

#[test]
fn a_layer_of_zeros_and_ones_stays_as_it_is_if_the_other_needs_the_threshold() {
    let folder = Folder::new();
    folder.write("bits", "0 1 0\n0 1 1").write("percent", "0 0 0\n75 2 0");
    assert_eq!(folder.run("solve bits --walls percent --threshold 50 --json").least(), "3");
    assert_eq!(folder.run("solve percent --walls bits --threshold 50 --goal 1,0 --json").least(), "2");
    assert_eq!(folder.run("solve percent --walls bits --threshold 50 --json").least(), "null");
    for layers in ["bits --walls bits", "percent --damage --walls bits", "--walls bits"] {
        folder.run(&format!("solve {layers} --threshold 50")).assert_fails(1, "would make all alike");
    }
    folder.pipe("{}", "batch - --grid bits --threshold 50").assert_fails(1, "would make all alike");
}

#[test]
fn a_negative_number_is_not_taken_for_safe() {
    assert_refused("0 -1 80", "--threshold 65", "(say which in --legend, as in '-1=wall,65..=1,else=0')");
    assert_eq!(least("0 -1 80", "--legend -1=wall,65..=1,else=0"), "null");
    assert_eq!(least("-3 -1 80", "--threshold -2"), "3");
}

#[test]
fn in_a_batch_it_applies_to_every_grid() {
    let lines = "{\"grid\":[[1,1]]}\n{\"grid\":\"19\"}";
    for input in [npy(&[2, 1, 2], "|u1", false, &[1, 1, 1, 9]), b"[[[1,1]],[[1,9]]]".into(), lines.into()] {
        assert_eq!(Folder::new().pipe(input, "batch - --threshold 5").least(), "1 2");
    }
    assert_eq!(
        Folder::new().write("walls", "01").pipe(lines, "batch - --walls walls --threshold 5").least(),
        "null null"
    );
}

#[test]
fn if_the_walls_need_it_then_grids_of_both_kinds_end_the_run() {
    let (folder, bits, nines) = (Folder::new(), "{\"grid\":[[1,1]]}\n", "{\"grid\":[[1,9]]}\n");
    folder.write("walls", "0 3").write("stack", "[[[0,1]],[[0,3]]]");
    let batch = |input: String, walls| folder.pipe(input, &format!("batch - --threshold 5 --walls {walls}"));
    assert_eq!(batch(bits.repeat(2), "walls").least(), "3 3");
    assert_eq!(batch(nines.repeat(2), "walls").least(), "2 2");
    batch(bits.repeat(900) + nines, "walls").assert_fails(1, "the grid of line 901, but not to that of line 1,");
    assert_eq!(batch("[[[1,1]],[[0,1]]]".into(), "stack").least(), "3 2");
    batch("[[[1,9]],[[0,1]]]".into(), "stack").assert_fails(1, "the grid of line 1, but not to that of line 2,");
}
