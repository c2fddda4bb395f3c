//! Reads a form off a page and sends it back, hidden fields and all, as a browser does.

use crate::client::{Answer, Client, between};

#[derive(Clone)]
pub struct Form {
    action: String,
    fields: Vec<(String, String)>,
}

impl Answer {
    /// The form that has this id.
    #[track_caller]
    pub fn form(&self, id: &str) -> Form {
        // `text` has its quotes unescaped, which would end an attribute early.
        let page = String::from_utf8_lossy(&self.bytes);
        let form = between(&page, &format!("id=\"{id}\" method"), "</form>").expect(&self.text);
        let attribute = |tag: &str, name: &str| {
            let value = between(tag, &format!(" {name}=\""), "\"").unwrap_or_default();
            value.replace("&#34;", "\"").replace("&#39;", "'")
        };
        let inputs = form.split("<input").skip(1).map(|rest| rest.split('>').next().unwrap());
        let sent = inputs.filter(|tag| !tag.contains("checkbox") || tag.contains(" checked"));
        let fields = sent.map(|tag| (attribute(tag, "name"), attribute(tag, "value"))).collect();
        Form { action: attribute(form, "action"), fields }
    }
}

impl Form {
    pub fn value(&self, name: &str) -> &str {
        &self.fields.iter().find(|(it, _)| it == name).expect(name).1
    }

    pub fn send(&self, client: &Client, typed: &[(&str, &str)]) -> Answer {
        let fields = self.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let kept = fields.filter(|(name, _)| typed.iter().all(|(it, _)| it != name));
        client.post(&self.action, &Vec::from_iter(kept.chain(typed.iter().copied())))
    }

    /// Sends the form with a file called `class.csv`.
    pub fn upload(&self, client: &Client, content: &str) -> Answer {
        let part = "--edge\r\nContent-Disposition: form-data; name=";
        let fields = self.fields.iter().filter(|(name, _)| name != "file");
        let fields = String::from_iter(
            fields.map(|(name, value)| format!("{part}\"{name}\"\r\n\r\n{value}\r\n")),
        );
        let body = format!(
            "{fields}{part}\"file\"; filename=\"class.csv\"\r\n\r\n{content}\r\n--edge--\r\n"
        );
        let kind = ("Content-Type", "multipart/form-data; boundary=edge");
        client.try_send("POST", &self.action, kind, body.as_bytes()).unwrap()
    }

    /// Sends the form twice at the same moment, as a double click does.
    pub fn send_twice(&self, client: &Client, typed: &[(&str, &str)]) -> [Answer; 2] {
        std::thread::scope(|scope| {
            let threads = [client.twin(&client.address), client.twin(&client.address)]
                .map(|client| scope.spawn(move || self.send(&client, typed)));
            threads.map(|thread| thread.join().unwrap())
        })
    }
}

impl Client {
    /// Another client with the same session, for the server at `address`.
    pub fn twin(&self, address: &str) -> Self {
        let twin = Self::new(address);
        twin.cookie.replace(self.cookie.borrow().clone());
        twin.csrf.replace(self.csrf.borrow().clone());
        twin
    }
}
