//! `ost doc`.

use outstaff_core::doc::{Doc, DocEdit, NewDoc};
use outstaff_core::failure::Failure;
use outstaff_core::ids::{DocId, Subject};
use outstaff_core::protocol::AgentMessage;
use outstaff_core::verbs::{
    Answer, DocComment, DocComments, DocCreate, DocReply, DocSearch, DocShow, DocUpdate, answers, lookup,
};
use outstaff_ports::Knowledge;

use super::{Caller, count, found, nothing_to_change};

const FOUND_BY_A_SEARCH: usize = 20;

fn version(number: u64) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

impl Caller<'_> {
    fn knowledge(&self) -> Result<&dyn Knowledge, Failure> {
        self.workplace.knowledge.as_deref().ok_or_else(|| {
            let message = "The team has no knowledge base. Add `integrations.knowledge` to the team file.";
            Failure::new("knowledge.missing", message)
        })
    }

    /// The document with this id, which may be written as a round's subject is: `doc:7`.
    async fn doc(&self, id: &str) -> Result<Doc, Failure> {
        let id = DocId::new(id.trim().trim_start_matches("doc:"));
        found(self.knowledge()?.doc(&id, None).await, || lookup::no_doc(&id))
    }

    pub(super) async fn doc_search(&self, options: DocSearch) -> Result<Answer, Failure> {
        let limit = options.limit.map_or(FOUND_BY_A_SEARCH, count);
        Ok(answers::doc_list(&self.knowledge()?.search(&options.query.unwrap_or_default(), limit).await?))
    }

    pub(super) async fn doc_show(&self, options: DocShow) -> Result<Answer, Failure> {
        let latest = self.doc(&options.id).await?;
        Ok(answers::doc_show(&match options.revision {
            Some(number) => self.knowledge()?.doc(&latest.summary.id, Some(version(number))).await?,
            None => latest,
        }))
    }

    pub(super) async fn doc_create(&self, options: DocCreate) -> Result<Answer, Failure> {
        let knowledge = self.knowledge()?;
        let mut new = NewDoc { title: options.title.trim().to_owned(), body: options.body, parent: None };
        if let Some(parent) = options.parent {
            new.parent = Some(self.doc(&parent).await?.summary.id);
        }
        let ticket = match options.ticket {
            Some(key) => Some(self.ticket(&key).await?.key),
            None => None,
        };
        let doc = self.once(&["doc", &new.title, &new.body], |once| knowledge.create(&new, once)).await?;
        match self.round.zip(ticket.clone()) {
            Some((round, ticket)) => {
                self.record(|deeds| deeds.results.push(Subject::Doc(doc.id.clone())));
                round.desk.kit.office.tell(AgentMessage::DocCreated {
                    run: round.offer.run,
                    doc: doc.id.clone(),
                    ticket,
                });
            }
            None => self.produced(Subject::Doc(doc.id.clone())),
        }
        if let Some(ticket) = ticket {
            knowledge.link_ticket(&doc.id, &ticket).await.map_err(|error| {
                let message = format!("Document {} is written, but not shown on {ticket}: {error}", doc.id);
                Failure::new("doc.not_linked", message)
            })?;
        }
        Ok(answers::doc_changed("Created", &doc))
    }

    pub(super) async fn doc_update(&self, options: DocUpdate) -> Result<Answer, Failure> {
        if options.title.is_none() && options.body.is_none() {
            return Err(nothing_to_change("`--title` or `--body`"));
        }
        let latest = self.doc(&options.id).await?.summary;
        let based_on = options.based_on.map_or(latest.version, version);
        let edit = DocEdit { based_on, title: options.title, body: options.body };
        let doc = self.knowledge()?.update(&latest.id, &edit).await?;
        self.produced(Subject::Doc(doc.id.clone()));
        Ok(answers::doc_changed("Updated", &doc))
    }

    pub(super) async fn doc_comments(&self, options: DocComments) -> Result<Answer, Failure> {
        let id = self.doc(&options.id).await?.summary.id;
        Ok(answers::doc_threads(&self.knowledge()?.threads(&id).await?))
    }

    pub(super) async fn doc_comment(&self, DocComment { id, body, on }: DocComment) -> Result<Answer, Failure> {
        let (knowledge, doc) = (self.knowledge()?, self.doc(&id).await?.summary);
        let content = ["doc comment", doc.id.as_str(), on.as_deref().unwrap_or_default(), &body];
        let comment = self.once(&content, |once| knowledge.comment(&doc.id, on.clone(), &body, once)).await?;
        Ok(answers::doc_commented(&doc, &comment))
    }

    pub(super) async fn doc_reply(&self, DocReply { id, to, body }: DocReply) -> Result<Answer, Failure> {
        let (knowledge, doc, answered) = (self.knowledge()?, self.doc(&id).await?.summary, to.trim().into());
        let content = ["doc reply", doc.id.as_str(), &to, &body];
        let comment = self.once(&content, |once| knowledge.reply(&doc.id, &answered, &body, once)).await?;
        Ok(answers::doc_commented(&doc, &comment))
    }
}
