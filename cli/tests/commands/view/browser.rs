//! Drives Chromium by its DevTools protocol, over pipes. Keys arrive as a person's do, with their default actions.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::folder;

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    requests: u32,
}

impl Browser {
    /// The page, loaded from a file. Without a browser there is none.
    pub fn open(name: &str, page: &str) -> Option<Self> {
        let program = match std::env::var_os("CHROMIUM") {
            Some(path) => (!path.is_empty()).then_some(path)?,
            None => spirl_testkit::tool("chromium")?.get_program().into(),
        };
        let folder = folder(&format!("browser-{name}"));
        let path = folder.join("page.html");
        fs::write(&path, page).unwrap();
        let mut command = Command::new("sh");
        // The protocol is spoken on descriptors 3 and 4.
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#]).arg(program);
        command.args([
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--no-first-run",
            "--disable-sync",
        ]);
        command.args(["--disable-background-networking", "--disable-component-update", "--disable-quic"]);
        command
            .arg("--window-size=1400,900")
            .arg(format!("--user-data-dir={}", folder.join("profile").display()));
        // Chromium's sandbox refuses root.
        command.args((fs::metadata(&path).unwrap().uid() == 0).then_some("--no-sandbox"));
        let mut process =
            command.arg("about:blank").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, requests: 0 };

        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        browser.session = Some(attached["sessionId"].take());
        browser.call("Page.navigate", json!({ "url": format!("file://{}", path.display()) }));
        browser.evaluate(
            "document.readyState === 'complete' || new Promise((done) => addEventListener('load', done))",
        );
        Some(browser)
    }

    /// The value of a script's last expression, once it has one.
    #[track_caller]
    pub fn evaluate(&mut self, script: &str) -> Value {
        let settings = json!({ "expression": script, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.call("Runtime.evaluate", settings);
        assert!(reply["exceptionDetails"].is_null(), "{}", reply["result"]["description"]);
        reply["result"]["value"].take()
    }

    /// Presses keys in turn, such as `j v Shift+Enter`.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split(' ') {
            let (key, modifiers) = key.strip_prefix("Shift+").map_or((key, 0), |key| (key, 8));
            let text = if key == "Enter" {
                "\r"
            } else if key.len() == 1 {
                key
            } else {
                ""
            };
            for kind in ["keyDown", "keyUp"] {
                let event = json!({ "type": kind, "key": key, "text": text, "modifiers": modifiers });
                self.call("Input.dispatchKeyEvent", event);
            }
        }
        self
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let mut request = json!({ "id": self.requests, "method": method, "params": params });
        self.session.iter().for_each(|session| request["sessionId"] = session.clone());
        self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut message = Vec::new();
            self.replies.read_until(0, &mut message).unwrap();
            assert_eq!(message.pop(), Some(0), "the browser has ended");
            let mut reply: Value = serde_json::from_slice(&message).unwrap();
            if reply["id"] == self.requests {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes its input, on which it ends with all its processes.
        let _ = self.process.wait();
    }
}
