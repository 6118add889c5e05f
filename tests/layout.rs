//! Imports go one way: no file of the crate depends on itself, however indirectly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

type Module = Vec<String>;

/// The paths that a file mentions, its children included. Its tests do not count.
#[derive(Default)]
struct Mentions {
    paths: Vec<Vec<String>>,
    prefix: Vec<String>,
}

impl Visit<'_> for Mentions {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" && module.ident != "fuzz" {
            self.paths.push(vec![module.ident.to_string()]);
        }
    }

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        self.prefix.push(path.ident.to_string());
        visit::visit_use_path(self, path);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.paths.push([&self.prefix[..], &[name.ident.to_string()]].concat());
    }

    fn visit_use_glob(&mut self, _: &syn::UseGlob) {
        self.paths.push(self.prefix.clone());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<Module, Mentions>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if name == "lib" { Vec::new() } else { [parent, &[name]].concat() };
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else {
            let file = syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap();
            modules.entry(module).or_default().visit_file(&file);
        }
    }
}

#[test]
fn no_files_import_each_other() {
    let mut modules = BTreeMap::new();
    read_modules(Path::new("src"), &[], &mut modules);
    let file_of = |from: &Module, path: &Vec<String>| {
        let mut target = from.clone();
        for segment in path {
            match segment.as_str() {
                "crate" => target.clear(),
                "super" => drop(target.pop()),
                _ => target.push(segment.clone()),
            }
        }
        while !modules.contains_key(&target) {
            target.pop();
        }
        (target != *from).then_some(target)
    };
    let imports: BTreeMap<_, BTreeSet<_>> = modules
        .iter()
        .map(|(module, mentions)| (module, mentions.paths.iter().filter_map(|path| file_of(module, path)).collect()))
        .collect();
    assert!(imports.values().flatten().count() > modules.len());

    for &module in imports.keys() {
        let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(&imports[module]));
        while let Some(import) = next.pop() {
            assert_ne!(import, module, "it imports itself through some of {reached:?}");
            if reached.insert(import) {
                next.extend(&imports[import]);
            }
        }
    }
}
