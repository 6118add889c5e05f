//! What `solve` prints and draws.

use std::io::Read;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::Folder;

const EXAMPLE: &str = "Input: grid = [[0,1,0,0,0],[0,1,0,1,0],[0,0,0,1,0]], health = 1";

#[test]
fn it_answers_in_words_or_json() {
    let cases = [
        (EXAMPLE, "--path", "Survivable with health 1. The least health that it takes is 1.\nPath: DDRRUURRDD\n"),
        (EXAMPLE, "--health 0", "Not survivable with health 0. The least health that it takes is 1.\n"),
        ("0#0", "", "No route: walls cut the goal off from the start.\n"),
        ("00#", "--path", "No route: the goal (0,2) is a wall. Move it with --goal.\n"),
        (
            EXAMPLE,
            "--json --path",
            "{\"survivable\":true,\"min_health\":1,\"no_route\":false,\"path\":\"DDRRUURRDD\"}\n",
        ),
        ("0#0", "--json --path", "{\"min_health\":null,\"no_route\":true,\"path\":null}\n"),
        ("011", "--json --start 0,2 --goal 0,1", "{\"min_health\":3,\"no_route\":false}\n"),
        ("{\"grid\":[[0,1]],\"health\":1}", "--json", "{\"survivable\":false,\"min_health\":2,\"no_route\":false}\n"),
    ];
    for (file, flags, expected) in cases {
        assert_eq!(Folder::new().pipe(file, &format!("solve - {flags}")).quiet(), expected);
    }
}

#[test]
fn layers_combine_and_a_hash_is_always_a_wall() {
    let folder = Folder::new();
    folder.write("unsafe", "000\n110").write("walls", "010\n000").write("floor", "1#1\n111").write("small", "0");
    let least = |arguments: &str| {
        let answer: serde_json::Value =
            serde_json::from_str(&folder.run(&format!("solve --json {arguments}")).quiet()).unwrap();
        answer["min_health"].as_u64()
    };
    assert_eq!(least("unsafe"), Some(1));
    assert_eq!(least("unsafe --walls walls"), Some(3));
    assert_eq!(least("unsafe --walls walls --invert"), Some(3));
    assert_eq!(least("unsafe --walls floor --invert-walls"), Some(3));
    assert_eq!(least("--walls walls"), Some(1));
    assert_eq!(least("--walls walls --invert-walls"), None);
    assert_eq!(least("floor --invert --goal 0,1"), None);
    folder.run("solve unsafe --walls small").assert_fails(1, "unsafe and small: the layers differ in size");
    folder.run("solve unsafe --goal 2,0").assert_fails(1, "goal: found row 2, column 0");
    folder.run("solve missing").assert_fails(1, "missing: No such file");
}

#[test]
fn wrong_usage_exits_with_two_and_help_has_examples() {
    let folder = Folder::new();
    folder.write("level", "0");
    let wrong = [
        "solve",
        "solve - --walls -",
        "solve - --start 1",
        "solve - --health=-1",
        "solve level --picture level",
        "solve - --goal -1,-1",
        "batch - --resume",
    ];
    for arguments in wrong {
        folder.run(arguments).assert_fails(2, "(see --help)");
    }
    for command in ["", "serve", "solve", "batch"] {
        assert!(folder.run(&format!("{command} --help")).quiet().contains("Examples:"));
    }
    assert_eq!(folder.run("--version").quiet(), concat!("safewalk ", env!("CARGO_PKG_VERSION"), "\n"));
}

fn on_terminal(file: &str, no_color: &str) -> String {
    let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&controller).and_then(|()| unlockpt(&controller)).unwrap();
    let name = ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
    let terminal = std::fs::File::options().write(true).open(name).unwrap();
    tcsetwinsize(&terminal, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let folder = Folder::new();
    let environment = [("NO_COLOR", no_color), ("TERM", "xterm")];
    assert!(
        folder
            .write("level", file)
            .command("solve level")
            .envs(environment)
            .stdout(terminal)
            .status()
            .unwrap()
            .success()
    );
    let mut shown = Vec::new();
    // Reading ends in an error once the other side is closed.
    drop(std::fs::File::from(controller).read_to_end(&mut shown));
    String::from_utf8(shown).unwrap().replace('\r', "")
}

#[test]
fn a_terminal_gets_a_sketch_if_it_fits_and_colour_unless_told_otherwise() {
    assert!(on_terminal("0#1/010", "1").starts_with("S ##x \n> >!G \nS start"));
    assert!(on_terminal("0#1/010", "").contains('\u{1b}'));
    assert_eq!(on_terminal(&"0".repeat(41), ""), "The least health that it takes is 1.\n");
}

#[test]
fn the_picture_tells_every_kind_of_cell_apart() {
    let folder = Folder::new();
    folder.pipe("0#10/0100", "solve - --picture out --goal 1,3").quiet();
    let picture = image::load_from_memory(&folder.read("out")).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (256, 128));
    let [start, wall, hazard, safe, path, goal] =
        [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 3)].map(|(row, column)| (64 * column + 32, 64 * row + 32));
    let beside_the_path_where_it_costs = (96, 76);
    let places = [start, wall, hazard, safe, path, goal, beside_the_path_where_it_costs];
    assert_eq!(places.map(|(x, y)| picture[(x, y)]).into_iter().collect::<std::collections::HashSet<_>>().len(), 7);

    folder.pipe("1".repeat(100_000), "solve - --picture out").quiet();
    assert_eq!(image::load_from_memory(&folder.read("out")).unwrap().into_rgb8().dimensions(), (4096, 32));
}
