//! What may be a misreading gets a note or an error, whose advice works.

use crate::Folder;
use crate::files::{npy, raw_png};

fn grey_png(depth: u8, pixels: &[u8]) -> Vec<u8> {
    raw_png([2, 1], [depth, 0, 0, 0, 0], &[], &[&[0], pixels].concat())
}

#[test]
fn a_doubtful_reading_stands_and_its_note_names_the_flag_that_settles_it() {
    let cases: [(Vec<u8>, &str, u32, &str); 7] = [
        (
            "0,-1,-1,100".into(),
            "--threshold 50",
            2,
            "2 negative cells are below --threshold, and so read as 0 (if that",
        ),
        (
            "[[0,1,1]]".into(),
            "--threshold 9",
            3,
            "--threshold is not used, as every number is 0 or 1, so 1 is still 1 (--legend",
        ),
        ("011".into(), "--threshold 0", 3, "so 0 is still 0"),
        ("P2 3 1 255 0 205 254".into(), "--threshold 0.65", 2, "--threshold is out of 255"),
        (grey_png(8, &[0, 1]), "--threshold 128", 3, "the pixels differ, but all read alike"),
        ("0,1,2\n0,0,7".into(), "--threshold 2", 2, "as column labels: '0,1,2' (--labels"),
        ("0\n\n1\n0".into(), "", 2, "across the blank line 2"),
    ];
    for (file, flags, least, note) in cases {
        let ran = Folder::new().pipe(file, &format!("solve - {flags}"));
        assert_eq!(ran.out, format!("The least health that it takes is {least}.\n"));
        assert!(ran.err.contains(note) && ran.err.lines().count() == 1, "{ran:?}");
    }
    Folder::new().pipe("011", "solve - --threshold 0.5").quiet();
    Folder::new().pipe(grey_png(8, &[0, 255]), "solve - --threshold 128").quiet();
}

#[test]
fn a_note_is_given_once_a_run() {
    let lines = "{\"grid\":[[1,1]]}\n{\"grid\":[[-1,9]]}\n{\"grid\":[[-1,-1]]}\n{\"grid\":\"1\"}\n".repeat(500);
    let ran = Folder::new().pipe(lines, "batch - --threshold 5");
    let notes: Vec<_> = ran.err.lines().map(|note| &note[..30]).collect();
    assert_eq!(notes, ["note: line 1: --threshold is n", "note: line 2: 1 negative cell "]);
    let ran = Folder::new().pipe(npy(&[900, 1, 1], "|u1", false, &[1; 900]), "batch - --threshold 5");
    assert_eq!(ran.err.lines().count(), 1);
    assert_eq!(Folder::new().pipe("0,1\n,\n\n".repeat(50), "solve -").err.lines().count(), 1);
}

#[test]
fn a_drawing_that_is_only_in_the_transparency_is_refused() {
    let solve = |pixels: [u8; 4]| {
        Folder::new().pipe(raw_png([2, 1], [8, 4, 0, 0, 0], &[], &[&[0], &pixels[..]].concat()), "solve -")
    };
    solve([255, 255, 0, 0]).assert_fails(1, "transparency");
    assert!(solve([0, 255, 0, 0]).quiet().contains("is 2"));
    assert!(solve([255, 0, 255, 0]).quiet().contains("is 1"));
}

#[test]
fn a_negative_number_is_the_fault_of_its_flag() {
    for flag in ["--health -1", "--start -1,0", "--goal -1,-1"] {
        Folder::new().pipe("0", &format!("solve - {flag}")).assert_fails(2, "invalid value '-1");
    }
}

#[test]
fn the_advice_for_a_value_works() {
    let folder = Folder::new();
    for (white, threshold) in [(1, "0.003"), (255, "0.992")] {
        folder.write("mask", grey_png(16, &[0, 0, 0, white]));
        let error = folder.run("solve mask");
        error.assert_fails(1, &format!("brightness {threshold} at row 0, column 1, expected black or white"));
        assert!(folder.run(&format!("solve mask --threshold {threshold}")).quiet().contains("is 2"));
    }
    for file in ["[[0.5, 0]]", "0 65535", "-1 0"] {
        let ran = folder.pipe(file, "solve -");
        assert!(ran.err.contains("--legend") && !ran.err.contains("--damage"), "{ran:?}");
    }
    folder.pipe("0 7", "solve -").assert_fails(1, "--damage reads costs; --legend says");
    assert!(!folder.pipe("0 7", "solve --walls -").err.contains("--damage"));
    folder.pipe("0 nan", "solve - --threshold 1").assert_fails(1, "--legend 'nan=wall,");
    assert!(folder.pipe("2 inf\n1 1", "solve - --damage").quiet().contains("is 5"));
}
