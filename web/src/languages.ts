// Highlighting, by tokens alone. What is wrong with a spec is for the checker to say.

import { HighlightStyle, StreamLanguage, type StringStream, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

const words = (text: string) => new Set(text.split(/\s+/));

const TLA = words(`MODULE EXTENDS CONSTANT CONSTANTS VARIABLE VARIABLES ASSUME ASSUMPTION AXIOM THEOREM LEMMA COROLLARY
  PROPOSITION INSTANCE WITH LOCAL RECURSIVE LAMBDA LET IN IF THEN ELSE CASE OTHER CHOOSE EXCEPT UNCHANGED ENABLED SUBSET
  UNION DOMAIN PROOF BY DEF DEFS OBVIOUS OMITTED QED NEW PROVE SUFFICES PICK HAVE TAKE WITNESS USE HIDE DEFINE`);
const PLUSCAL = words(`algorithm fair variable variables define macro procedure process begin end if then else elsif while
  do either or with await when call return goto skip print assert`);
const CONFIG = words(`SPECIFICATION INIT NEXT CONSTANT CONSTANTS INVARIANT INVARIANTS PROPERTY PROPERTIES CONSTRAINT
  CONSTRAINTS ACTION_CONSTRAINT ACTION_CONSTRAINTS SYMMETRY VIEW ALIAS POSTCONDITION CHECK_DEADLOCK`);
const QUINT = words(`module import export from as const var assume type val def pure action run temporal nondet if else
  match all any and or iff implies`);
const VALUES = words("TRUE FALSE BOOLEAN STRING Nat Int true false Bool int bool str Set List Map");

function word(stream: StringStream, isKeyword: (word: string) => boolean): string | null {
  if (stream.match(/^"(?:[^"\\]|\\.)*"?/)) return "string";
  if (stream.match(/^(?:0x[\da-f_]+|\d[\d_]*)\b/i)) return "number";
  if (stream.match(/^[WS]F_/)) return "keyword";
  if (stream.match(/^\w+/)) return isKeyword(stream.current()) ? "keyword" : VALUES.has(stream.current()) ? "atom" : null;
  if (stream.match(/^\\[a-zA-Z]+/)) return "operator";
  return /[\s()[\]{},;.]/.test(stream.next() ?? "") ? null : "operator";
}

/** A PlusCal algorithm is code, though it stands in a comment: `code` is the depth of comments at which text is code. */
function tla(keywords: Set<string>) {
  return StreamLanguage.define({
    startState: () => ({ depth: 0, code: 0 }),
    languageData: { commentTokens: { line: "\\*" } },
    token(stream, state) {
      if (stream.match("(*")) {
        state.depth++;
      } else if (state.depth > 0 && stream.match("*)")) {
        state.code = Math.min(state.code, --state.depth);
      } else if (state.depth > state.code) {
        if (stream.match(/^--(?:fair\s+)?algorithm\b/)) {
          state.code = state.depth;
          return "keyword";
        }
        stream.next();
      } else if (!stream.match(/^(?:\\\*.*|-{4,}|={4,})/)) {
        if (state.code > 0 && stream.match(/^\w+:(?![=>])/)) return "labelName";
        if (stream.match(/^\w+(?=\s*(?:\([^()]*\))?\s*==(?!=))/)) return "labelName";
        return word(stream, word => keywords.has(word) || (state.code > 0 && PLUSCAL.has(word)));
      }
      return "comment";
    },
  });
}

const quint = StreamLanguage.define({
  startState: () => ({ isInComment: false }),
  languageData: { commentTokens: { line: "//" } },
  token(stream, state) {
    if (state.isInComment || stream.match("/*")) {
      state.isInComment = !stream.match(/^.*?\*\//);
      if (state.isInComment) stream.skipToEnd();
    } else if (!stream.match(/^\/\/.*/)) {
      const isDefined = /\b(?:val|def|action|run|temporal) $/.test(stream.string.slice(Math.max(0, stream.pos - 10), stream.pos));
      return isDefined && stream.match(/^\w+/) ? "labelName" : word(stream, word => QUINT.has(word));
    }
    return "comment";
  },
});

const colours = syntaxHighlighting(HighlightStyle.define([
  { tag: tags.keyword, class: "keyword" },
  { tag: tags.comment, class: "faint" },
  { tag: tags.string, class: "string" },
  { tag: [tags.number, tags.atom], class: "number" },
  { tag: tags.operator, class: "operator" },
  { tag: tags.labelName, class: "defined" },
]));

const BY_EXTENSION = new Map<string, Extension>([[".tla", tla(TLA)], [".cfg", tla(CONFIG)], [".qnt", quint]]);

export const languageOf = (name: string): Extension => [BY_EXTENSION.get(name.slice(-4).toLowerCase()) ?? [], colours];
