//! A project's first team file.

use super::Memory;
use super::check::names::is_branch;
use super::resolve::slug;
use crate::text::{clip, printable};
use crate::yaml::scalar;

const HANDLE: &str = "sam";

/// What can be found out about a project without asking.
#[derive(Clone, Copy, Debug, Default)]
pub struct Project<'a> {
    /// The name of its folder.
    pub folder: &'a str,
    /// The path from the team file's project root to it; `None` when they are the same.
    pub url: Option<&'a str>,
    /// The name of the human who works there.
    pub user_name: Option<&'a str>,
    /// Their email address.
    pub user_email: Option<&'a str>,
    /// The branch that work lands on.
    pub default_branch: Option<&'a str>,
}

/// The text of a team file with one developer, on the built-in workplace. It has no problem, whatever the names.
pub fn starter(project: &Project<'_>) -> String {
    // A repository cannot have the name of the developer's vault.
    let vault = format!("{}{HANDLE}", Memory::default().repo_prefix);
    let name = Some(slug(project.folder)).filter(|name| *name != vault).unwrap_or_else(|| format!("{vault}-project"));
    let prefix = ticket_prefix(&name);
    let product = scalar(&one_line(project.folder).unwrap_or_else(|| name.clone()));
    let human = project.user_name.and_then(one_line).unwrap_or_else(|| "Maintainer".to_owned());
    let login = match slug(human.split(' ').next().unwrap_or_default()) {
        login if login == HANDLE => format!("{login}-human"),
        login => login,
    };
    let (name, human, login, prefix_value) = (scalar(&name), scalar(&human), scalar(&login), scalar(&prefix));
    let optional = |key: &str, value: Option<String>| {
        value.map(|value| format!("\n{key}: {}", scalar(&value))).unwrap_or_default()
    };
    let url = project.url.filter(|&url| url != ".").map_or_else(|| ".".to_owned(), |url| scalar(url).to_string());
    let email = optional("      email", project.user_email.and_then(one_line));
    let branch = optional("    default_branch", project.default_branch.filter(|name| is_branch(name)).map(Into::into));
    format!(
        "\
# Who is on this team, and where they work. `ost validate` checks this file.
version: 1

team:
  name: {name}
  product: {product}

# Only these people can give the agents work. `ost` acts as the first.
humans:
  - name: {human}
    identities:
      vcs: {login}
      tracker: {login}
      chat: {login}{email}

repos:
  - name: {name}
    url: {url} # This project. Agents work on a copy, never in your checkout.
    kind: primary{branch}
    # Commands that every pull request must pass:
    # checks: [make test]

# The agents. Roles: pm, product, architect, designer, developer, reviewer, devops.
people:
  - handle: {HANDLE}
    name: Sam
    role: developer
    model: sonnet
    repos: {{ {name}: write }}

# `local` is built into `ost up`, and needs no account.
integrations:
  vcs: {{ adapter: local }}
  tracker: {{ adapter: local, project: {prefix_value} }} # Tickets are {prefix}-1, {prefix}-2 and so on.
  knowledge: {{ adapter: local }}
  chat: {{ adapter: local }}
  runtime: {{ adapter: claude }} # Claude Code, with CLAUDE_CODE_OAUTH_TOKEN or ANTHROPIC_API_KEY.

# US dollars at API list prices. Work stops when a budget is used up, and goes on when you raise it.
budgets:
  day: 20 # Also `month` and `ticket`, and the same for one agent under `people`.
"
    )
}

/// The text on one line of modest length; `None` if it is blank.
fn one_line(text: &str) -> Option<String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then(|| printable(&clip(&line, 100)).into_owned())
}

/// The first word that can start a ticket's key, shortened if it is long.
fn ticket_prefix(slug: &str) -> String {
    let mut words = slug.split('-').map(|word| word.trim_start_matches(|c: char| c.is_ascii_digit()));
    let word = words.find(|word| word.len() >= 2).unwrap_or("task");
    word[..if word.len() > 8 { 4 } else { word.len() }].to_ascii_uppercase()
}
