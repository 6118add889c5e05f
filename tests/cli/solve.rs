//! What `solve` prints and draws.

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
