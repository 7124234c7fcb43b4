//! The defaults that depend on which adapters a team chose.

use sha2::{Digest, Sha256};

use super::{Identities, Integration, MemoryStore, Person, Team, TeamFile};
use crate::adapter::{Capability, Descriptor, PortDescriptor, PortKind};

const LONGEST_SLUG: usize = 32;

impl Team {
    /// The team, with what its adapters can do and the defaults that follow from that. Nothing is checked: a file
    /// that a person wrote goes through [`check`](super::check).
    pub fn resolve(mut file: TeamFile, adapters: &[Descriptor]) -> Self {
        let shared = PortKind::ALL.iter().filter_map(|&port| Some((port, file.integrations.of(port)?)));
        let own = file.people.iter().flat_map(Person::runtimes);
        for (port, chosen) in shared.chain(own.map(|runtime| (PortKind::Runtime, runtime))) {
            if let Some(described) = described(adapters, port, chosen) {
                let recorded = file.capabilities.entry(port).or_default();
                recorded.entry(chosen.adapter.clone()).or_insert_with(|| described.capabilities.to_vec());
            }
        }

        let built_in = [PortKind::Vcs, PortKind::Tracker, PortKind::Chat].map(|port| {
            let described = file.integrations.of(port).and_then(|chosen| described(adapters, port, chosen));
            described.is_some_and(|described| described.capabilities.contains(&Capability::BuiltIn))
        });
        let fill = |Identities { vcs, tracker, chat, .. }: &mut Identities, login: &str| {
            for (account, _) in [vcs, tracker, chat].into_iter().zip(built_in).filter(|&(_, built_in)| built_in) {
                account.get_or_insert_with(|| login.into());
            }
        };
        for person in &mut file.people {
            fill(&mut person.identities, person.handle.as_str());
        }
        for human in file.humans.iter_mut().flatten() {
            fill(&mut human.identities, &slug(&human.name));
        }
        let [forge_is_built_in, ..] = built_in;
        file.memory.store.get_or_insert(if forge_is_built_in { MemoryStore::Vault } else { MemoryStore::Volume });
        file.into()
    }
}

/// What the chosen adapter says about a port, if this build has it and it serves that port.
pub(super) fn described<'a>(
    adapters: &'a [Descriptor],
    port: PortKind,
    chosen: &Integration,
) -> Option<&'a PortDescriptor> {
    adapters.iter().find(|adapter| adapter.name == chosen.adapter)?.port(port)
}

/// A name in small ASCII letters, digits and hyphens. One that has nothing to spell that way gets a digest.
pub(crate) fn slug(name: &str) -> String {
    let spelled = deunicode::deunicode_with_tofu(name, " ").to_ascii_lowercase().replace('\'', "");
    let words: Vec<&str> =
        spelled.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() {
        return format!("x{}", hex::encode(&Sha256::digest(name)[..3]));
    }
    let mut slug = words.join("-");
    slug.truncate(LONGEST_SLUG);
    slug.trim_end_matches('-').to_owned()
}
