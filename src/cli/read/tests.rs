//! No input makes a reader panic. What each format means is tested through the binary.

use proptest::prelude::*;

use super::*;
use crate::testing::seeding::seeded;

const SAMPLES: [&[u8]; 15] = [
    b"ncols 2\nnrows 2\nNODATA_value -1\n0 1.5\n-1 7\n",
    b"A = [0 1; 1, 0];",
    b"['01', \"\\u00310\", [1, '#']]",
    b"Level one\r\n2 3\r\n0 1 0\r\n1 # 0\r\n",
    b",0,1,2\n0,0,1,0\n1,1,0,0\n",
    b"\"\",\"V1\",\"V2\"\n\"1\",0,1\n\"2\",1,0\n",
    b";;\n;0,0;1e+00\n;TRUE;\"0\"\n",
    b"\xFF\xFE0\x001\x00\n\x001\x000\x00",
    b"Input: grid = [[0,1],[1,0]], health = 1\nOutput: true",
    b"{\"id\":1,\"Grid\":[\"01\",[1.0,false]],\"walls\":\"00/01\",\"start\":[0,1],\"health\":2}",
    b"type octile\nheight 2\nwidth 2\nmap\n.@\nT.\n",
    b"P2\n2 2\n255\n0 255 128 0\n",
    b"P4\n9 2\n\xAA\x80\x55\x00",
    b"\x93NUMPY\x01\x00\x3a\x00{'descr': '<u2', 'fortran_order': True, 'shape': (2, 2), }\n\0\0\0\x01\0\x01\0\0\0",
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01H\xaf\xa4q\0\0\0\0IEND\xaeB`\x82",
];

fn read_bytes(bytes: &[u8], scale: &Scale) -> anyhow::Result<ProblemInput> {
    let grid = Rules { scale: scale.clone(), labels: None, max_cells: 1000, is_walls: false };
    let input = Input::new("sample", None, Box::new(std::io::Cursor::new(bytes.to_vec())))?;
    read(input, &LayerRules { walls: grid.clone(), grid }, &mut Notes::default())
}

fn scales() -> [Scale; 5] {
    let legend = |text: &str| Scale::Legend(text.parse::<Legend>().unwrap().into());
    let cut = Binary { threshold: Some(128.0), invert: true, is_always_cut: false };
    let [numbers, characters] = ["0=start,1..=goal,else=9", "space=0,comma=skip,else=1"].map(legend);
    [Scale::Binary(cut), Scale::Binary(Binary::default()), Scale::Damage, numbers, characters]
}

#[test]
fn the_samples_are_sound() {
    for sample in SAMPLES {
        let outcome = read_bytes(sample, &scales()[0]);
        assert!(outcome.is_ok(), "{}: {:?}", sample.escape_ascii(), outcome.err());
    }
}

fn damage() -> impl Strategy<Value = Vec<u8>> {
    let telling = r#"[\[\]{}"',;:.#=\t\n\r é0-9]{0,3}|health|9{20}|4294967296"#;
    prop_oneof![telling.prop_map(String::into_bytes), prop::collection::vec(any::<u8>(), 0..3)]
}

proptest! {
    #![proptest_config(seeded(30_000))]

    #[test]
    fn a_damaged_file_gives_a_grid_or_a_short_plain_error(
        sample in prop::sample::select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..3_usize, 0..99_usize], damage()), 1..4),
        scale in 0..scales().len(),
    ) {
        let mut bytes = sample.to_vec();
        for (index, removed, inserted) in edits {
            let start = index.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed), inserted);
        }
        if let Err(error) = read_bytes(&bytes, &scales()[scale]) {
            let message = format!("{error:#}");
            prop_assert!(message.len() < 400 && !message.contains(char::is_control), "{:?}", message);
        }
    }
}
