//! Accounts and their logins. Only hashes of secrets are stored.

use serde_json::json;
use sqlx::any::AnyRow;
use sqlx::{Row, query};

use super::{MINUTE, Store, key};
use crate::failure::{Failure, Result};
use crate::model::{Account, Role};
use crate::secrets::{hash, random};

/// The name of whoever has the admin token.
pub const ADMIN: &str = "admin";
const MAX_NAME_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub enum LoginKind {
    Session,
    /// Good for starting one session.
    Link,
}

impl LoginKind {
    pub fn seconds(self) -> i64 {
        match self {
            Self::Session => 12 * 60 * MINUTE,
            Self::Link => 15 * MINUTE,
        }
    }
}

impl Store {
    /// Returns its token, which is not kept.
    pub async fn add_account(&self, account: &Account, actor: &str) -> Result<String> {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"._-@+".contains(&byte);
        let name = &account.name;
        if !name.starts_with(char::is_alphanumeric) || name.len() > MAX_NAME_BYTES || !name.bytes().all(is_plain) {
            return Err(Failure::invalid(format!(
                "a name starts with a letter or digit, and has at most {MAX_NAME_BYTES} of a-z, 0-9 and . _ - @ +"
            )));
        }
        let token = random()?;
        let mut write = self.write().await?;
        let insert = query("INSERT INTO accounts VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING");
        let insert = insert.bind(name).bind(account.role.name()).bind(hash(&token)).bind(write.now);
        if name == ADMIN || insert.execute(&mut *write.tx).await?.rows_affected() == 0 {
            return Err(Failure::conflict(format!("the name {name} is taken")));
        }
        write.audit(actor, "account.added", &json!(account)).await?;
        write.commit().await?;
        Ok(token)
    }

    pub async fn remove_account(&self, name: &str, actor: &str) -> Result<Account> {
        let mut write = self.write().await?;
        let delete = query("DELETE FROM accounts WHERE name = $1 RETURNING *").bind(key(name));
        let account = read(&delete.fetch_optional(&mut *write.tx).await?.ok_or_else(|| Failure::missing("account"))?)?;
        write.audit(actor, "account.removed", &json!(account)).await?;
        write.commit().await?;
        Ok(account)
    }

    pub async fn accounts(&self) -> Result<Vec<Account>> {
        query("SELECT * FROM accounts ORDER BY name").fetch_all(&self.db.readers).await?.iter().map(read).collect()
    }

    pub async fn account(&self, token_hash: &str) -> Result<Option<Account>> {
        let find = query("SELECT * FROM accounts WHERE token_hash = $1").bind(token_hash);
        find.fetch_optional(&self.db.readers).await?.as_ref().map(read).transpose()
    }

    pub async fn add_login(&self, kind: LoginKind, secret: &str, token_hash: &str) -> Result<()> {
        let mut write = self.write().await?;
        let name = if matches!(kind, LoginKind::Link) { "link" } else { "session" };
        let insert = query("INSERT INTO logins VALUES ($1, $2, $3, $4)").bind(hash(secret)).bind(name);
        insert.bind(token_hash).bind(write.now + kind.seconds()).execute(&mut *write.tx).await?;
        write.commit().await
    }

    /// The hash of the token that a live session came from.
    pub async fn session(&self, secret: &str) -> Result<Option<String>> {
        self.login(secret, "session").await
    }

    /// The same for a link, which this uses up.
    pub async fn use_link(&self, secret: &str) -> Result<Option<String>> {
        // Reading first keeps a guesser out of the writers' queue.
        match self.login(secret, "link").await? {
            Some(token_hash) if self.end_login(secret).await? => Ok(Some(token_hash)),
            _ => Ok(None),
        }
    }

    /// Whether there was one to end.
    pub async fn end_login(&self, secret: &str) -> Result<bool> {
        let mut write = self.write().await?;
        let done =
            query("DELETE FROM logins WHERE secret_hash = $1").bind(hash(secret)).execute(&mut *write.tx).await?;
        write.commit().await?;
        Ok(done.rows_affected() == 1)
    }

    async fn login(&self, secret: &str, kind: &str) -> Result<Option<String>> {
        let find = query("SELECT token_hash FROM logins WHERE secret_hash = $1 AND kind = $2 AND expires > $3");
        let row = find.bind(hash(secret)).bind(kind).bind(self.now()).fetch_optional(&self.db.readers).await?;
        Ok(row.map(|row| row.try_get(0)).transpose()?)
    }
}

fn read(row: &AnyRow) -> Result<Account> {
    let is_admin = row.try_get::<&str, _>("role")? == Role::Admin.name();
    Ok(Account { name: row.try_get("name")?, role: if is_admin { Role::Admin } else { Role::Approver } })
}
