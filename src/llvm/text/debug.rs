//! The nodes of debug metadata. Each is known by where its kind, such as `!DILocation`, stands in the text.

use gimli::DwLang;

use super::lexer::{Kind, Lexer, Name, Token, decimal};
use super::outline::Outline;
use crate::error::Result;
use crate::llvm::debug::{Location, Node, NodeId, Nodes, SubprogramNode, Text};

/// The languages of the DWARF standard have numbers below this.
const STANDARD_LANGUAGES: u16 = 0x100;

pub struct TextNodes<'a, 'o> {
    pub text: &'a [u8],
    pub outline: &'o Outline<'a>,
}

/// Whether lines or frames may need a node of this kind.
pub fn is_wanted(kind: &[u8]) -> bool {
    matches!(
        kind,
        b"DILocation"
            | b"DILexicalBlock"
            | b"DILexicalBlockFile"
            | b"DISubprogram"
            | b"DINamespace"
            | b"DICompositeType"
            | b"DIFile"
            | b"DICompileUnit"
    )
}

/// The value of one field, by its first token. A field that is left out is empty, zero or none.
#[derive(Clone, Copy)]
struct Field<'a>(Token<'a>);

impl<'a> Field<'a> {
    fn number(self) -> u32 {
        decimal(self.0.text).unwrap_or(0) as u32
    }

    fn text(self) -> Text<'a> {
        if self.0.kind == Kind::String { self.0.string() } else { Text::default() }
    }

    fn language(self) -> u16 {
        let is_named =
            |&number: &u16| DwLang(number).static_string().is_some_and(|name| name.as_bytes() == self.0.text);
        (1..STANDARD_LANGUAGES).find(is_named).unwrap_or(self.number() as u16)
    }
}

impl<'a> TextNodes<'a, '_> {
    /// The node that a token names or begins.
    pub fn id(&self, token: Token<'_>) -> NodeId {
        match (token.kind, token.name()) {
            (Kind::Metadata, Name::Number(number)) => self.outline.debug_nodes.get(&number).copied(),
            (Kind::Metadata, _) => Some(NodeId(token.start as u32)),
            _ => None,
        }
        .unwrap_or(NodeId::NONE)
    }
}

/// The fields with these names, of the node whose parenthesis `lexer` is at. One of them may also be a flag, which
/// is then its own value.
fn fields<'a, const N: usize>(mut lexer: Lexer<'a>, names: [&str; N]) -> Result<[Field<'a>; N]> {
    let mut found = [Field(Token { kind: Kind::End, text: b"", start: 0 }); N];
    lexer.advance();
    while !matches!(lexer.token.kind, Kind::Mark(b')') | Kind::End) {
        if lexer.at(b'(') || lexer.at(b'{') {
            lexer.skip_group()?;
            continue;
        }
        let token = lexer.next();
        if matches!(token.kind, Kind::Label | Kind::Word)
            && let Some(index) = names.iter().position(|name| name.as_bytes() == token.text)
        {
            found[index] = Field(if token.kind == Kind::Label { lexer.token } else { token });
        }
    }
    Ok(found)
}

impl<'a> Nodes<'a> for TextNodes<'a, '_> {
    fn node(&mut self, node: NodeId) -> Result<Node<'a>> {
        if node == NodeId::NONE {
            return Ok(Node::Other);
        }
        let mut lexer = Lexer::new(self.text, node.0 as usize);
        let (kind, id) = (lexer.next().text, |field: Field<'_>| self.id(field.0));
        Ok(match kind {
            _ if !lexer.at(b'(') => Node::Other,
            b"DILocation" => {
                let [line, column, scope, inlined_at] = fields(lexer, ["line", "column", "scope", "inlinedAt"])?;
                let (line, column) = (line.number(), column.number());
                Node::Location(Location { line, column, scope: id(scope), inlined_at: id(inlined_at) })
            }
            b"DISubprogram" => {
                let names =
                    ["name", "linkageName", "scope", "file", "line", "scopeLine", "unit", "DISPFlagLocalToUnit"];
                let [name, linkage_name, scope, file, line, scope_line, unit, local] = fields(lexer, names)?;
                Node::Subprogram(SubprogramNode {
                    name: name.text(),
                    linkage_name: linkage_name.text(),
                    scope: id(scope),
                    file: id(file),
                    line: line.number(),
                    scope_line: scope_line.number(),
                    is_local: local.0.kind == Kind::Word,
                    unit: id(unit),
                })
            }
            b"DILexicalBlock" | b"DILexicalBlockFile" => {
                let [scope, file] = fields(lexer, ["scope", "file"])?.map(id);
                Node::Block { scope, file }
            }
            b"DINamespace" | b"DICompositeType" => {
                let [name, scope] = fields(lexer, ["name", "scope"])?;
                Node::Namespace { name: name.text(), scope: id(scope), is_type: kind != b"DINamespace" }
            }
            b"DIFile" => {
                let [name, directory] = fields(lexer, ["filename", "directory"])?.map(Field::text);
                Node::File { name, directory }
            }
            b"DICompileUnit" => {
                let [language, file, producer, emission] =
                    fields(lexer, ["language", "file", "producer", "emissionKind"])?;
                let wants_lines = !matches!(emission.0.text, b"" | b"0" | b"NoDebug");
                Node::Unit { language: language.language(), file: id(file), producer: producer.text(), wants_lines }
            }
            _ => Node::Other,
        })
    }

    fn identity(&self, node: NodeId) -> u64 {
        node.0.into()
    }
}
