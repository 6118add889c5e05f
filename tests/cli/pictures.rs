//! What a pixel means: its grey, the number that is stored for it, or its colour.

use crate::files::raw_png;
use crate::{assert_refused, least};

const GREY: u8 = 0;
const RGB: u8 = 2;
const PALETTE: u8 = 3;
const GREY_AND_ALPHA: u8 = 4;

fn row(width: u32, depth: u8, colour: u8, bytes: &[u8]) -> Vec<u8> {
    let palette: &[_] = if colour == PALETTE { &[(b"PLTE", &[9, 9, 9, 0, 128, 255, 250, 250, 250][..])] } else { &[] };
    raw_png([width, 1], [depth, colour, 0, 0, 0], palette, &[&[0], bytes].concat())
}

#[test]
fn numbers_that_are_not_greys_need_the_flag() {
    let pictures = [
        (b"P2 3 1 10\n1 2 10".to_vec(), "14", "434"),
        (b"P2 3 1 1000\n1 2 10".to_vec(), "14", "762"),
        (row(3, 16, GREY, &[0, 1, 0, 2, 0, 10]), "14", "766"),
        (row(3, 4, GREY, &[0x12, 0xA0]), "14", "545"),
    ];
    for (file, stored, grey) in pictures {
        for flags in ["--damage", "--legend else=1"] {
            assert_refused(&file, flags, "with --pixels stored, or greys");
        }
        assert_eq!(least(&file, "--damage --pixels stored"), stored);
        assert_eq!(least(&file, "--damage --pixels grey"), grey);
    }
    assert_eq!(least("P2 2 1 255\n0 200", "--damage"), "311");
    assert_eq!(least("P2 2 1 255\n0 200", "--damage --pixels stored"), "201");
    assert_eq!(least("P1 3 1\n0 1 1", "--pixels stored"), "3");
}

#[test]
fn a_colour_is_named_or_read_as_the_flag_says() {
    let (rgb, palette) = (row(3, 8, RGB, &[9, 9, 9, 0, 128, 255, 250, 250, 250]), row(3, 2, PALETTE, &[0b0001_1000]));
    for file in [&rgb, &palette] {
        for flags in ["--damage", "--legend else=1", "--legend #0080fe=wall,else=1"] {
            assert_refused(
                file,
                flags,
                "found the colour #0080ff at row 0, column 1 (name each colour, as in --legend",
            );
        }
        assert_eq!(least(file, "--legend #0080FF=7,else=1"), "10");
        assert_eq!(least(file, "--legend #0080ff=7,9=20,#090909=wall,#fafafa=0"), "28");
        assert_eq!(least(file, "--legend 100..120=7,else=1 --pixels grey"), "10");
        assert_eq!(least(file, "--threshold 128"), "3");
    }
    assert_eq!(least(&palette, "--damage --pixels stored"), "4");
    assert_eq!(least(&palette, "--legend 0=0,2=1,#0080ff=7 --pixels stored"), "9");
    assert_refused(&rgb, "--damage --pixels stored", "for which no one number is stored");
}

#[test]
fn a_threshold_that_would_lose_the_drawing_is_refused() {
    let mask = row(3, 8, GREY, &[0, 1, 0]);
    assert_refused(&mask, "", "(--pixels stored reads the numbers of a mask");
    assert_refused(&mask, "--threshold 100", "reads them all alike (say what each grey means with --legend");
    assert_eq!(least(&mask, "--pixels stored"), "2");
    assert_eq!(least(&mask, "--legend 0=0,1=1"), "2");
    assert_eq!(least(&mask, "--threshold 100 --pixels grey"), "4");
    assert_refused("P2 3 1 255 0 205 254", "--threshold 0.65", "a grey out of 255");
}

#[test]
fn a_drawing_that_is_only_in_the_transparency_is_refused() {
    assert_refused(row(2, 8, GREY_AND_ALPHA, &[255, 255, 0, 0]), "", "transparency");
    assert_eq!(least(row(2, 8, GREY_AND_ALPHA, &[0, 255, 0, 0]), ""), "2");
    assert_eq!(least(row(2, 8, GREY_AND_ALPHA, &[255, 0, 255, 0]), ""), "1");
}

#[test]
fn stored_numbers_are_exact_under_any_maxval() {
    for maxval in [254_u16, 256, 4095, 65_000, 65_534] {
        let stored = (0..=maxval).flat_map(|number| number.to_be_bytes().into_iter().skip((maxval < 256).into()));
        let folder = crate::Folder::new();
        folder.write(
            "in",
            format!("P5 {} 1 {maxval}\n", u32::from(maxval) + 1).bytes().chain(stored).collect::<Vec<_>>(),
        );
        folder.run("solve in --damage --pixels stored --goal 0,0 --damage-field out.csv").quiet();
        let sums = (0..=u64::from(maxval)).map(|number| format!("{}.0", number * (number + 1) / 2));
        assert!(folder.read("out.csv") == (sums.collect::<Vec<_>>().join(",") + "\n").as_bytes(), "{maxval}");
    }
}
