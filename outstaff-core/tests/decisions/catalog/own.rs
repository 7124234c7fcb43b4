use outstaff_core::catalog::{Catalog, Layout, new_role, stock_files};
use outstaff_core::limits::{CATALOG_ELIFS, CATALOG_TAG_BYTES};
use outstaff_core::permissions::Profile;
use outstaff_core::prompt;
use outstaff_core::team::Team;
use outstaff_core::work::WorkKind;

use super::{WITH_SKILLS, check, files, home, listed, team};

fn role(header: &str) -> String {
    format!("---\ntitle: Auditor\nsummary: 'Finds holes: all of them.'\n{header}\n---\nAudit {{{{ product }}}}.\n")
}

fn with_auditor(header: &str) -> Catalog {
    Catalog::with(files(&[("roles/auditor.md", &role(header))]))
}

#[test]
fn an_ejected_catalog_that_nobody_edited_is_the_stock_one() {
    assert_eq!(Catalog::with(stock_files()), Catalog::default());
}

#[test]
fn a_role_has_its_own_profile_and_the_skills_and_duties_of_those_it_extends() {
    let catalog = with_auditor("profile: docs\nextends: [reviewer, auditor]");
    let sent = serde_json::to_value(team("auditor, extends: devops", &catalog)).unwrap();
    let team: Team = serde_json::from_value(sent).unwrap();
    let sam = &team.people[0];
    assert_eq!((team.profile(sam), team.role_title(sam)), (Profile::Docs, "Auditor"));
    assert_eq!(team.with_role(&"reviewer".into()).count(), 1);
    assert!(prompt::identity(&team, sam, &home(), WITH_SKILLS).contains("load `auditor`, `devops`, `reviewer`:"));
    let files = catalog.working_files(&team, sam, &home(), Layout::PLAIN).unwrap();
    assert!(files.contains_key("skills/reviewer/SKILL.md") && files.contains_key("skills/devops/SKILL.md"));
    assert_eq!(
        files["skills/auditor/SKILL.md"],
        "---\nname: auditor\ndescription: 'Finds holes: all of them.'\n---\n# Auditor\nAudit Acme Shop.\n"
    );
}

#[test]
fn a_role_that_no_catalog_declares_is_refused() {
    let checked = check("auditer", &with_auditor("profile: code"));
    assert!(checked.team.is_none());
    assert!(checked.problems[0].message.ends_with("did you mean `auditor`?"), "{:?}", checked.problems);
}

#[test]
fn an_agent_whose_catalog_differs_from_the_offices_does_not_start() {
    let narrowed = Catalog::with(files(&[("roles/developer.md", &role("profile: readonly"))]));
    let (stock, custom) = (Catalog::default(), with_auditor("profile: code"));
    for (team, at_agent) in [(team("developer", &stock), &narrowed), (team("auditor", &custom), &stock)] {
        let failure = at_agent.working_files(&team, &team.people[0], &home(), WITH_SKILLS).unwrap_err();
        assert_eq!(failure.code, "catalog.mismatch");
    }
}

#[test]
fn a_teams_part_reaches_every_process_and_an_emptied_template_is_gone() {
    let catalog = Catalog::with(files(&[
        ("parts/hand_back.md", "Thank {{ name }} for {{ ticket }}."),
        ("templates/roadmap.md", "\n"),
        ("references/ci.md", "${{ secrets.NAME }}"),
    ]));
    assert_eq!(listed(&catalog.check()), "");
    let team = team("developer", &catalog);
    let process = prompt::sample_process(&catalog, &team, &team.people[0], &home(), WorkKind::Rebase);
    assert!(process.ends_with("Thank Sam for <ticket>."), "{process}");
    let files = catalog.working_files(&team, &team.people[0], &home(), WITH_SKILLS).unwrap();
    assert_eq!((files.get("templates/roadmap.md"), &*files["references/ci.md"]), (None, "${{ secrets.NAME }}"));
}

#[test]
fn faults_are_reported_with_file_and_line() {
    let catalog = Catalog::with(files(&[
        ("README.md", "Run `ost catalog diff`."),
        ("notes.txt", ""),
        ("parts/endless.md", "{% include 'parts/endless.md' %}"),
        ("process/asigned.md", ""),
        ("process/chat.md", "A tiket.\nÜber {{ tiket }}"),
        ("process/mail.md", "\n{% if ticket %}\n{% include 'parts/none.md' %}\n{% endif %}"),
        ("process/merge.md", "Fine.\n{{ pr "),
        ("process/rebase.md", "Ours\n<<<<<<< ours\n{{\n=======\n>>>>>>> theirs\n"),
        ("roles/Big.md", ""),
        ("roles/a.md", &role("profile: chat\nextends: reviewr")),
        ("roles/b.md", &(role("profle: code") + "See {{ ticket }}.")),
        ("roles/c.md", "No header."),
        (
            "templates/verbs.md",
            "`ost pr opn`, `ost tickets`, `ost pr open --titel=x --body \"--fine; too\" --json`, `ost ticket`\n\
             ```\ngit push --force && ost ticket show --key A | grep --count x\n```\nAt most ost things --are fine.",
        ),
    ]));
    insta::assert_snapshot!(listed(&catalog.check()));
}

#[test]
fn a_text_at_the_limits_is_filled_on_a_small_stack_and_one_past_them_is_refused() {
    let tag = |start: &str, unit: &str, end: &str| {
        format!("{{{{ {start}{}{end} }}}}", unit.repeat((CATALOG_TAG_BYTES - 6 - start.len() - end.len()) / unit.len()))
    };
    let branches =
        |elifs, last: &str| format!("{{% if 0 %}}{}{{% else %}}{last}{{% endif %}}", "{% elif 0 %}".repeat(elifs));
    let problems = |text: &str| listed(&Catalog::with(files(&[("parts/a.md", text)])).check());
    for (start, unit, end) in [("", "-", "1"), ("", "not ", "1"), ("1", "~1", ""), ("1", " if 1", "")] {
        assert_eq!(problems(&branches(CATALOG_ELIFS, &tag(start, unit, end))), "", "{unit}");
        let long = format!("Fine.\n{{{{ {start}{}{end} }}}}", unit.repeat(50_000));
        assert!(problems(&long).contains("2:1: error[catalog.invalid_text]: a tag must close within"), "{unit}");
    }
    assert!(problems(&branches(CATALOG_ELIFS + 1, "")).contains("a file may have 50 `elif`"));
    for hidden in ["'}}'", "{1: {1: 1}}"] {
        assert!(problems(&format!("{{{{ {hidden}{} }}}}", "~1".repeat(50_000))).contains("a tag must close"));
    }
    let literal = "{{ {{ it's ".repeat(1000);
    assert_eq!(problems(&format!("{{# {literal} #}}{{%- raw %}}{literal}{{% endraw %}}")), "");
}

#[test]
fn spaces_after_a_headers_dashes_make_no_difference() {
    let spaced = Catalog::with(files(&[("roles/auditor.md", &role("profile: docs").replace("---\n", "--- \n"))]));
    assert_eq!(listed(&spaced.check()), "");
    assert_eq!(spaced.own_roles(), with_auditor("profile: docs").own_roles());
}

#[test]
fn a_new_role_is_valid_and_changes_nothing_unless_its_base_does() {
    for (name, extends, profile) in [("tech-writer", None, Profile::Readonly), ("1", Some("devops"), Profile::Infra)] {
        let text = new_role(&Catalog::default(), &name.into(), extends.map(Into::into).as_ref()).unwrap();
        let catalog = Catalog::with(files(&[(&format!("roles/{name}.md"), &text)]));
        assert_eq!(listed(&catalog.check()), "");
        let team = team(name, &catalog);
        assert_eq!(team.profile(&team.people[0]), profile);
    }
    let refusal = |name: &str, base: &str| new_role(&Catalog::default(), &name.into(), Some(&base.into())).unwrap_err();
    let codes = [("../x", "pm"), ("", "pm"), ("pm", "pm"), ("x", "y")].map(|(name, base)| refusal(name, base).code);
    assert_eq!(codes, ["role.invalid", "role.invalid", "role.exists", "role.unknown"]);
}
