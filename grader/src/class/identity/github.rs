//! Finds the user names in GitHub Classroom's folders, which are named `<assignment>-<user name>`.

use std::collections::{BTreeMap, HashSet};

use super::matcher::{Id, Identity, Issuer};

/// Gives each folder its owner's user name as a further id. Both parts of a folder's name may
/// have hyphens, so the assignment's part is the prefix that leaves the most known user names.
pub fn add_user_names<'a>(
    people: &mut [Identity],
    user_names: impl Iterator<Item = &'a str>,
) -> Result<(), String> {
    let user_names: HashSet<_> = user_names.map(str::to_lowercase).collect();
    let folder = |person: &Identity| {
        Some(person.ids.first().filter(|_| person.is_in_download)?.text.to_lowercase())
    };
    let folders: Vec<_> = people.iter().filter_map(folder).collect();
    let mut votes: BTreeMap<&str, usize> = BTreeMap::new();
    for folder in &folders {
        let starts = [0].into_iter().chain(folder.match_indices('-').map(|(at, _)| at + 1));
        for start in starts.filter(|&start| user_names.contains(&folder[start..])) {
            *votes.entry(&folder[..start]).or_default() += 1;
        }
    }
    // A prefix is the assignment's only if most folders begin with it, or all of them if it leaves
    // just one known user name. Any other prefix is part of a user name that isn't on the sheet.
    votes.retain(|prefix, votes| {
        let sharing = folders.iter().filter(|folder| folder.starts_with(prefix)).count();
        sharing == folders.len() || *votes > 1 && 2 * sharing > folders.len()
    });
    let most = votes.values().max().copied();
    let best: Vec<_> = votes.into_iter().filter(|(_, count)| Some(*count) == most).collect();
    let prefix = match best[..] {
        [] | [("", _), ..] => return Ok(()),
        [(prefix, _)] => prefix,
        [(one, _), (other, _), ..] => {
            return Err(format!(
                "the user names in the folders' names may begin after `{one}` or after `{other}`; rename each folder to its user name"
            ));
        }
    };
    for person in people {
        if let Some(user) = folder(person).as_deref().and_then(|name| name.strip_prefix(prefix)) {
            person.ids.push(Id::new(Issuer::School, user));
        }
    }
    Ok(())
}
