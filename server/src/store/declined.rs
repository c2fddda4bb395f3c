//! Partner requests that were declined.

use super::{Account, AccountId, Db};
use crate::problem::Result;

impl Db<'_> {
    /// Who declined the last request that `account` made, if anyone did.
    pub fn declined_by(&self, assignment: &str, account: AccountId) -> Result<Option<Account>> {
        let sql = "SELECT declined_by FROM declined_requests WHERE assignment = ? AND account = ?";
        let id = self.first(sql, (assignment, account), |row| row.get(0))?;
        id.map(|id| self.account(id)).transpose()
    }

    pub fn note_declined(&self, assignment: &str, account: AccountId, by: AccountId) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO declined_requests VALUES (?, ?, ?)";
        self.run(sql, (assignment, account, by)).map(drop)
    }

    pub fn forget_declined(&self, assignment: &str, account: AccountId) -> Result<()> {
        let sql = "DELETE FROM declined_requests WHERE assignment = ? AND account = ?";
        self.run(sql, (assignment, account)).map(drop)
    }
}
