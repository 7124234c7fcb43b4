//! The secret behind sign-in links and cookies.

use hmac::{Hmac, KeyInit, Mac};
use outstaff_core::time::Timestamp;
use outstaff_ports::Secret;
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::html::links::escaped;

/// Signs the links and cookies of one dashboard. Keeping the secret keeps browsers signed in across restarts, and a
/// new one signs them all out.
#[derive(Clone, Debug)]
pub struct DashboardKey(Secret);

/// What a sign-in link allows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invitation {
    /// The name of the human whom it signs in; empty for the team's first.
    #[serde(rename = "as", default)]
    pub human: String,
    /// When it stops working.
    pub until: Timestamp,
    /// Whether it works only once, as a link that others may see on a command line must.
    #[serde(default)]
    pub once: bool,
}

impl Invitation {
    fn claim(&self) -> String {
        format!("link {} {} {}", self.until.0, self.once, self.human)
    }
}

impl DashboardKey {
    /// The key with this secret, which must be long and random.
    pub fn new(secret: Secret) -> Self {
        Self(secret)
    }

    /// A link that signs in at the office with this URL, and then shows what `wanted` names, such as a ticket.
    pub fn link(&self, url: &str, invitation: &Invitation, wanted: Option<&str>) -> String {
        let Invitation { human, until, once } = invitation;
        let options = [
            (!human.is_empty()).then(|| format!("&as={}", escaped(human))),
            once.then(|| "&once=true".to_owned()),
            wanted.map(|wanted| format!("&q={}", escaped(wanted))),
        ];
        let options: String = options.into_iter().flatten().collect();
        format!("{url}/sign-in?until={}{options}&proof={}", until.0, self.proof(&invitation.claim()))
    }

    pub(super) fn signed(&self, invitation: &Invitation, proof: &str) -> bool {
        self.proves(&invitation.claim(), proof)
    }

    /// The path that a browser's pages are below. Browsers send a cookie to every port of a host, and so to any server
    /// that an agent starts on this machine. This one is only for a path that such a server cannot guess.
    pub(crate) fn place(&self) -> String {
        format!("/{:.16}/", self.proof("place"))
    }

    /// Its end is signed too, since only a browser forgets a cookie when it is asked to.
    pub(super) fn cookie(&self, human: &str, until: Timestamp) -> String {
        let pass = format!("{}.{}", hex::encode(human), until.0);
        format!("{pass}.{}", self.proof(&format!("cookie {pass}")))
    }

    /// The human whom a cookie was made for, while it lasts.
    pub(super) fn holder(&self, cookie: &str, now: Timestamp) -> Option<String> {
        let (pass, proof) = cookie.rsplit_once('.')?;
        let (human, until) = pass.split_once('.')?;
        let (human, until) = (String::from_utf8(hex::decode(human).ok()?).ok()?, Timestamp(until.parse().ok()?));
        (self.proves(&format!("cookie {pass}"), proof) && now <= until).then_some(human)
    }

    fn mac(&self, claim: &str) -> Hmac<Sha256> {
        Hmac::new_from_slice(self.0.expose().as_bytes()).expect("any key will do").chain_update(claim)
    }

    fn proof(&self, claim: &str) -> String {
        hex::encode(&self.mac(claim).finalize().into_bytes()[..PROOF_BYTES])
    }

    fn proves(&self, claim: &str, proof: &str) -> bool {
        let proof = hex::decode(proof).unwrap_or_default();
        proof.len() == PROOF_BYTES && self.mac(claim).verify_truncated_left(&proof).is_ok()
    }
}

/// Enough that nobody guesses one, and few enough that a link fits a line.
const PROOF_BYTES: usize = 16;
