//! Prints each item that a user of the facade can reach, one on a line. The argument is rustdoc's folder.

use std::collections::{BTreeSet, HashSet};
use std::error::Error;
use std::path::{Path, PathBuf};

use public_api::{Builder, PublicItem};
use regex_lite::Regex;

/// All that these offer is public.
const UPPER: [&str; 4] = ["nd_array", "nd_linalg", "nd_io", "nd_graph"];
/// These are plumbing, but for what is exported from above.
const LOWER: [&str; 3] = ["nd_buffer", "nd_shape", "nd_ops"];
const EXPORTED_BY_THE_FACADE_ALONE: [&str; 3] = ["Workspace", "pool", "profile"];

fn items(folder: &Path, crates: &[&str]) -> public_api::Result<Vec<PublicItem>> {
    let mut items = Vec::new();
    for name in crates {
        let json = folder.join(name).with_extension("json");
        items.extend(Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?.into_items());
    }
    Ok(items)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("give the folder of rustdoc's JSON")?);
    let upper: Vec<_> = items(&folder, &UPPER)?.iter().map(PublicItem::to_string).collect();
    let uses = upper.iter().filter_map(|line| line.strip_prefix("pub use ")?.rsplit("::").next());
    let exported: HashSet<_> = uses.chain(EXPORTED_BY_THE_FACADE_ALONE).collect();

    let lower_path = Regex::new(&format!(r"\b({})(::\w+)+", LOWER.join("|")))?;
    let names_plumbing = |line: &str| {
        // A variant or a field may have the name of something exported, so only the type and its modules count.
        let is_reachable = |path: &str| {
            let last = path.split("::").position(|part| part.starts_with(char::is_uppercase));
            let mut parts = path.split("::").take(last.map_or(usize::MAX, |last| last + 1));
            parts.any(|part| exported.contains(part) || part == "sealed")
        };
        lower_path.find_iter(line).any(|path| !is_reachable(path.as_str()))
    };
    if let Some(line) = upper.iter().find(|line| names_plumbing(line)) {
        return Err(format!("users cannot name a type in: {line}").into());
    }

    let mut lines: Vec<_> = items(&folder, &["nd4j"])?.iter().map(PublicItem::to_string).collect();
    for name in LOWER {
        let items = items(&folder, &[name])?;
        let is_plumbing = |item: &PublicItem| names_plumbing(&item.to_string());
        let private_impls: HashSet<_> = (items.iter())
            .filter(|item| item.to_string().starts_with("impl") && is_plumbing(item))
            .map(PublicItem::id)
            .collect();
        let is_public = |item: &&PublicItem| {
            !is_plumbing(item) && item.parent_id().is_none_or(|id| !private_impls.contains(&id))
        };
        lines.extend(items.iter().filter(is_public).map(PublicItem::to_string));
    }

    // Modules matter only where an item is defined: elsewhere they may be private, and free to change.
    let (definition, modules) =
        (Regex::new(r"pub (use|struct|enum|trait) ")?, Regex::new(r"\b([a-z]\w*::)+([A-Z])")?);
    // A trait that is missing or unstable is no promise.
    let unstable_trait = Regex::new(r"(![\w:]+|Freeze|UnsafeUnpin|StructuralPartialEq|TrivialClone) for ")?;
    let shorten = |line: &String| match definition.find(line) {
        Some(keyword) => {
            let (head, rest) =
                line.split_at(line[keyword.end()..].find(' ').map_or(line.len(), |at| keyword.end() + at));
            format!("{head}{}", modules.replace_all(rest, "$2"))
        }
        None => modules.replace_all(line, "$2").into(),
    };
    let lines: BTreeSet<_> =
        lines.iter().chain(&upper).filter(|line| !unstable_trait.is_match(line)).map(shorten).collect();
    lines.iter().for_each(|line| println!("{line}"));
    Ok(())
}
