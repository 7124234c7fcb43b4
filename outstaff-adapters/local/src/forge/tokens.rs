//! Tokens for git: each for one account and one repository, and known only to this process.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use outstaff_core::ids::{Login, RepoName};
use outstaff_core::repository::Access;
use outstaff_core::team::{System, Team};
use outstaff_core::time::Timestamp;
use outstaff_ports::{GitCredentials, Secret, TokenDigest, random_token};
use parking_lot::{Mutex, MutexGuard};

use super::Forge;
use super::git::Author;
use crate::account::Account;
use crate::fault::Outcome;

const LIFETIME: Duration = Duration::from_secs(60 * 60);

/// What a token allows.
#[derive(Clone)]
pub(super) struct Grant {
    pub(super) account: Account,
    pub(super) repo: RepoName,
    pub(super) access: Access,
    expires: Timestamp,
}

#[derive(Default)]
pub(super) struct Tokens(Mutex<Issued>);

#[derive(Default)]
struct Issued {
    grants: HashMap<TokenDigest, Grant>,
    /// The tokens that expire, oldest first. Each new one clears out the expired, so no timer is needed.
    expiring: VecDeque<(Timestamp, TokenDigest)>,
    lasting: HashMap<(Login, RepoName), Secret>,
}

impl Tokens {
    fn issued(&self) -> MutexGuard<'_, Issued> {
        self.0.lock()
    }
}

impl Forge {
    pub(super) fn credentials(&self, account: &Account, repo: &RepoName, access: Access) -> Outcome<GitCredentials> {
        self.repo_for(account, repo, access)?;
        Ok(self.issue(account, repo, access))
    }

    /// A token for whatever is asked: the caller has judged that.
    pub(super) fn issue(&self, account: &Account, repo: &RepoName, access: Access) -> GitCredentials {
        let (now, token) = (self.settings.clock.steady_now(), random_token());
        let (expires, digest) = (now + LIFETIME, TokenDigest::of(token.expose()));
        let mut issued = self.tokens.issued();
        while let Some((_, expired)) = issued.expiring.pop_front_if(|(expires, _)| *expires <= now) {
            issued.grants.remove(&expired);
        }
        issued.expiring.push_back((expires, digest));
        issued.grants.insert(digest, Grant { account: account.clone(), repo: repo.clone(), access, expires });
        credentials(account, token)
    }

    pub(super) fn revoke(&self, credentials: &GitCredentials) {
        self.tokens.issued().grants.remove(&TokenDigest::of(credentials.password.expose()));
    }

    pub(super) fn revoke_all(&self, is_over: impl Fn(&Grant) -> bool) {
        self.tokens.issued().grants.retain(|_, grant| !is_over(grant));
    }

    pub(crate) fn lasting_credentials(&self, account: &Account, repo: &RepoName) -> Outcome<GitCredentials> {
        self.repo_for(account, repo, Access::Write)?;
        let mut issued = self.tokens.issued();
        let token =
            issued.lasting.entry((account.writer()?.clone(), repo.clone())).or_insert_with(random_token).clone();
        let (access, expires) = (Access::Write, Timestamp(i64::MAX));
        let grant = Grant { account: account.clone(), repo: repo.clone(), access, expires };
        issued.grants.insert(TokenDigest::of(token.expose()), grant);
        Ok(credentials(account, token))
    }

    pub(super) fn grant(&self, token: &str) -> Option<Grant> {
        let grant = self.tokens.issued().grants.get(&TokenDigest::of(token))?.clone();
        (self.settings.clock.steady_now() < grant.expires && !self.closing.is_raised()).then_some(grant)
    }
}

fn credentials(account: &Account, password: Secret) -> GitCredentials {
    let login = account.writer().cloned().unwrap_or_else(|_| "office".into());
    let Author { name, email } = author(&account.team, &login);
    // The token says who it is for. A login might hold a colon, which HTTP's user names cannot.
    GitCredentials { username: "outstaff".into(), password, author_name: name, author_email: email }
}

/// How an account signs commits. Without an address in the team file, it gets one that no mail can reach.
pub(super) fn author(team: &Team, login: &Login) -> Author {
    let member = team.member(System::Vcs, login);
    let email = member.and_then(|member| member.identities().email.clone());
    Author {
        name: member.map_or(login.as_str(), |member| member.name()).to_owned(),
        email: email.unwrap_or_else(|| format!("{login}@{}.outstaff.invalid", team.team.name)),
    }
}
