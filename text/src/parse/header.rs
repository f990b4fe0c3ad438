//! Parses what a text says of its target, its models, its capabilities and its extensions.

use super::Parser;
use super::lexer::Kind;
use super::outline::Item;
use crate::{DEFAULT_TARGET, default_model};
use spirl_ir::spv::{AddressingModel, Capability, MemoryModel, Version};
use spirl_ir::verify::Subject;
use spirl_ir::{Env, Error, Provenance, grammar};

impl<'t> Parser<'t> {
    /// Returns the provenance, if the text states it.
    pub fn header<'i>(
        &mut self,
        items: impl Iterator<Item = &'i Item<'t>>,
        target: Option<Env>,
    ) -> Result<Option<Provenance>, Error>
    where
        't: 'i,
    {
        let (mut own, mut version, mut model, mut provenance) = (None, None, None, None);
        for item in items {
            self.whole(item, |this, keyword| {
                let is_repeated = match keyword.text {
                    "target" => own.replace(this.target()?).is_some(),
                    "version" => version.replace(this.version()?).is_some(),
                    "model" => model.replace(this.model()?).is_some(),
                    "provenance" => provenance.replace(this.provenance()?).is_some(),
                    "capability" => return this.separated(Self::capability),
                    _ => {
                        return this.separated(|this| {
                            this.string().map(|name| this.module.extensions_mut().push(name.into()))
                        });
                    }
                };
                if keyword.text == "version" || keyword.text == "target" && version.is_none() {
                    this.places.insert(Subject::Version, this.since(keyword));
                }
                if is_repeated {
                    Err(this.error(keyword, format!("`{}` is given twice", keyword.text)))
                } else {
                    Ok(())
                }
            })?;
        }
        let (module, written_for) = (&mut self.module, own.or(target).unwrap_or(DEFAULT_TARGET));
        module.env = written_for;
        module.set_version(version.unwrap_or(written_for.version()));
        let (addressing, memory_model) = model.unwrap_or(default_model(written_for));
        module.set_addressing(addressing);
        module.set_memory_model(memory_model);
        Ok(provenance)
    }

    fn provenance(&mut self) -> Result<Provenance, Error> {
        let word = self.lexer.take();
        match word.text {
            "built" => Ok(Provenance::Built),
            "read" => Ok(Provenance::Read),
            _ => Err(self.mismatch(word, "`built` or `read`")),
        }
    }

    fn target(&mut self) -> Result<Env, Error> {
        let word = self.expect_kind(Kind::Word, "an environment, such as `vulkan1.2`")?;
        word.text.parse().map_err(|error| self.locate(word, error))
    }

    fn version(&mut self) -> Result<Version, Error> {
        let word = self.lexer.take();
        Version::from_name(word.text).ok_or_else(|| self.mismatch(word, "a version of SPIR-V, such as `1.3`"))
    }

    fn model(&mut self) -> Result<(AddressingModel, MemoryModel), Error> {
        let addressing = AddressingModel(self.known(AddressingModel::KIND)?);
        self.expect(b',')?;
        Ok((addressing, MemoryModel(self.known(MemoryModel::KIND)?)))
    }

    fn capability(&mut self) -> Result<(), Error> {
        self.enumerant(Capability::KIND).map(|word| self.module.capabilities_mut().push(Capability(word)))
    }

    fn known(&mut self, kind: grammar::OperandKind) -> Result<u32, Error> {
        let (token, word) = (self.peek(), self.enumerant(kind)?);
        kind.enumerant(word)
            .map(|_| word)
            .ok_or_else(|| self.error(token, format!("{word} is not a known {kind}")))
    }
}
