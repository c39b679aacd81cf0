//! Who changed what. An entry is written in the transaction of its change.

use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{Row, query};

use super::{Store, Write, detail};
use crate::failure::Result;
use crate::model::{AuditEntry, Page};
use crate::news::News;

impl Store {
    /// For what happens outside the database.
    pub async fn audit(&self, actor: &str, action: &str, detail: &Value) -> Result<()> {
        let mut write = self.write().await?;
        write.audit(actor, action, detail).await?;
        write.commit().await
    }

    /// Newest first.
    pub async fn audit_log(&self, page: Page) -> Result<Vec<AuditEntry>> {
        let list = query("SELECT * FROM audit ORDER BY serial DESC LIMIT $1 OFFSET $2");
        let rows = list.bind(i64::from(page.limit)).bind(i64::from(page.offset)).fetch_all(&self.db.readers).await?;
        rows.iter().map(read).collect()
    }
}

impl Write<'_> {
    pub(super) async fn audit(&mut self, actor: &str, action: &str, detail: &Value) -> Result<()> {
        let insert = query(
            "INSERT INTO audit (serial, at, actor, action, detail)
             SELECT COALESCE(MAX(serial), 0) + 1, $1, $2, $3, $4 FROM audit",
        );
        insert.bind(self.now).bind(actor).bind(action).bind(detail.to_string()).execute(&mut *self.tx).await?;
        self.news.push(News::Page);
        Ok(())
    }
}

fn read(row: &AnyRow) -> Result<AuditEntry> {
    let (at, actor, action) = (row.try_get("at")?, row.try_get("actor")?, row.try_get("action")?);
    Ok(AuditEntry { at, actor, action, detail: detail(row)? })
}
