//! What reviewers and models say of findings, and the model that is trained on it.

use remit_triage::finding::Filing;
use remit_triage::record::Digest;
use remit_triage::severity::Weights;
use sqlx::{Row, query, query_scalar};

use super::Triage;
use super::filing::{Entry, NOTED, REOPENING, WEIGHTS, weights};
use super::model::{Draft, Example, Examples, Finding, Mark, Marking, Model, Verdict};
use super::sql::{Counter, Write, among, json, setting};
use crate::failure::{Failure, Result};

pub(super) const HEAD: &str = "head";
const HUMAN: &str = "human";
const MODEL: &str = "model";
const MAX_NARRATIVE_BYTES: usize = 4096;
const MAX_MODEL_NAME_BYTES: usize = 256;
/// Of each origin, the newest.
const MAX_EXAMPLES: i64 = 20_000;

impl Triage {
    pub async fn mark(&self, id: Digest, Marking { verdict, serial }: Marking, by: &str) -> Result<Finding> {
        let mut write = self.write().await?;
        let row = query("SELECT serial, severity, mark FROM findings WHERE id = $1").bind(id.0);
        let row = row.fetch_optional(&mut *write.tx).await?.ok_or_else(|| Failure::missing("finding"))?;
        if let Some(earlier) = json::<Mark>(&row, "mark")? {
            let forget = query("DELETE FROM labels WHERE serial = $1 AND origin = $2");
            forget.bind(earlier.serial).bind(HUMAN).execute(&mut *write.tx).await?;
        }
        let mut mark = None;
        if let Some(verdict) = verdict {
            let seen = write.label(id, serial, verdict, HUMAN).await?;
            let (gravest, severity): (i64, f64) = (row.try_get("serial")?, row.try_get("severity")?);
            if gravest != serial && severity >= seen + REOPENING {
                return Err(Failure::conflict("a graver call has joined this finding; look at that one first"));
            }
            mark = Some(serde_json::to_string(&Mark { verdict, by: by.into(), at: self.now(), serial })?);
        }
        let state = verdict.map_or("open", Verdict::name);
        let update = query("UPDATE findings SET state = $1, mark = NULLIF($2, '') WHERE id = $3");
        update.bind(state).bind(mark.unwrap_or_default()).bind(id.0).execute(&mut *write.tx).await?;
        self.finish(write, id).await
    }

    pub async fn draft(&self, id: Digest, draft: Draft) -> Result<Finding> {
        if draft.narrative.len() > MAX_NARRATIVE_BYTES || draft.model.len() > MAX_MODEL_NAME_BYTES {
            let limits = format!(
                "a narrative takes {MAX_NARRATIVE_BYTES} bytes at most, and a model's name {MAX_MODEL_NAME_BYTES}"
            );
            return Err(Failure::invalid(limits));
        }
        let mut write = self.write().await?;
        let update = query("UPDATE findings SET draft = $1 WHERE id = $2").bind(serde_json::to_string(&draft)?);
        if update.bind(id.0).execute(&mut *write.tx).await?.rows_affected() == 0 {
            return Err(Failure::missing("finding"));
        }
        write.label(id, draft.serial, draft.verdict, MODEL).await?;
        self.finish(write, id).await
    }

    /// Where a human has marked a call, a model's draft of it is left out.
    pub async fn examples(&self) -> Result<Examples> {
        let mut examples = Vec::new();
        for origin in [HUMAN, MODEL] {
            let newest = query_scalar(
                "SELECT example FROM labels WHERE origin = $1
                 AND (origin = 'human' OR serial NOT IN (SELECT serial FROM labels WHERE origin = 'human'))
                 ORDER BY serial DESC LIMIT $2",
            );
            let texts: Vec<String> = newest.bind(origin).bind(MAX_EXAMPLES).fetch_all(&self.db.readers).await?;
            for text in texts {
                examples.push(serde_json::from_str(&text)?);
            }
        }
        Ok(Examples { examples })
    }

    pub async fn model(&self) -> Result<Model> {
        let db = &self.db.readers;
        Ok(Model { weights: setting(db, WEIGHTS).await?, head: setting(db, HEAD).await? })
    }

    /// The findings are ranked anew in the background.
    pub async fn set_model(&self, model: &Model) -> Result<()> {
        model.weights.as_ref().map(Weights::check).transpose().map_err(Failure::invalid)?;
        let mut write = self.write().await?;
        write.set_setting(WEIGHTS, &model.weights).await?;
        write.set_setting(HEAD, &model.head).await?;
        write.set(Counter::Rerank, 1).await?;
        write.set(Counter::Rescore, 1).await?;
        write.commit().await?;
        self.work.send_replace(());
        Ok(())
    }

    async fn finish(&self, write: Write<'_>, id: Digest) -> Result<Finding> {
        write.commit().await?;
        self.page.send_replace(());
        self.finding(id).await
    }
}

impl Write<'_> {
    /// Keeps a copy of the call, without its arguments. Returns its severity.
    async fn label(&mut self, id: Digest, serial: i64, verdict: Verdict, origin: &'static str) -> Result<f64> {
        let weights = weights(&mut *self.tx).await?;
        let entry = among(&mut *self.tx, NOTED, [serial]).await?.first().map(Entry::read).transpose()?;
        let filed = entry.map(|it| (Filing::of(&it.record, &it.signals, &weights), it));
        let (filing, Entry { record, signals, .. }) = filed
            .filter(|(filing, _)| filing.finding == id)
            .ok_or_else(|| Failure::conflict("that call is not one of this finding's"))?;
        let example = Example { record, signals, right: verdict == Verdict::Right, model_labelled: origin == MODEL };
        let keep =
            query("INSERT INTO labels VALUES ($1, $2, $3) ON CONFLICT (serial, origin) DO UPDATE SET example = $3");
        keep.bind(serial).bind(origin).bind(serde_json::to_string(&example)?).execute(&mut *self.tx).await?;
        Ok(filing.severity)
    }
}
