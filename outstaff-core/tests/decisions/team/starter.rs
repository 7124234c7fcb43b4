//! A project's first team file.

use outstaff_core::team::{Project, starter};
use proptest::prelude::*;

use super::sound;

#[test]
fn a_first_file() {
    let text = starter(&Project {
        url: None,
        folder: "Acme Shop",
        user_name: Some("Ada Lovelace"),
        user_email: Some("ada@example.com"),
        default_branch: Some("stable"),
    });
    sound(&text);
    sound(&text.replace("# checks", "checks"));
    insta::assert_snapshot!(text);
}

#[test]
fn odd_names_give_usable_ones() {
    let named = |name: &str| {
        let team = sound(&starter(&Project { folder: name, user_name: Some(name), ..Project::default() }));
        let (human, tracker) = (&team.humans()[0], team.integrations.tracker.as_ref().unwrap());
        let login = human.identities.vcs.as_ref().unwrap();
        format!("{name:?}: {}, {}, {:?} as {login}\n", team.team.name, tracker.options["project"], human.name)
    };
    let names =
        ["Ada's side projects", "Ошибка входа", "商店", "2048", "null", "true", "", "...", "Sam", "a: #b", "x.git"];
    insta::assert_snapshot!(names.map(named).concat() + &named("vault-sam") + &named("internationalization"));
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn it_never_has_a_problem(
        texts in prop::array::uniform4(prop_oneof![any::<String>(), "(?s).{0,200}", "[ -~]{0,4}"]),
    ) {
        let [folder, user_name, user_email, default_branch] = texts.each_ref().map(|text| Some(text.as_str()));
        sound(&starter(&Project { folder: folder.unwrap(), url: None, user_name, user_email, default_branch }));
    }
}
