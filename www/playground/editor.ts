// CodeMirror, set up for the playground. Tab leaves it, as on any other control.

import { javascript } from '@codemirror/lang-javascript';
import { ensureSyntaxTree, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { EditorView, keymap } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';

const colours = HighlightStyle.define([
  { tag: tags.comment, class: 'tok-comment' },
  { tag: tags.string, class: 'tok-string' },
  { tag: [tags.keyword, tags.bool, tags.null], class: 'tok-keyword' },
  { tag: tags.number, class: 'tok-number' },
  {
    tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.className],
    class: 'tok-call',
  },
]);

export class Editor {
  #view: EditorView;

  constructor(parent: HTMLElement, onRun: () => void, onEdit: () => void) {
    const run = () => {
      onRun();
      return true;
    };
    this.#view = new EditorView({
      parent,
      extensions: [
        keymap.of([{ key: 'Mod-Enter', run }]),
        basicSetup,
        javascript(),
        syntaxHighlighting(colours),
        EditorView.darkTheme.of(true),
        EditorView.contentAttributes.of({ 'aria-label': 'Program' }),
        EditorView.updateListener.of(({ transactions }) => {
          if (transactions.some((change) => change.docChanged && !change.isUserEvent('replace'))) onEdit();
        }),
      ],
    });
  }

  get code(): string {
    return this.#view.state.doc.toString();
  }

  set code(insert: string) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, selection: { anchor: 0 }, userEvent: 'replace' });
    this.mark();
  }

  /** Engines do not say where the syntax of an imported module is wrong, but the editor's parser can. */
  firstSyntaxError(): number | undefined {
    const { state } = this.#view;
    const cursor = ensureSyntaxTree(state, state.doc.length)?.cursor();
    while (cursor?.next()) if (cursor.type.isError) return state.doc.lineAt(cursor.from).number;
    return undefined;
  }

  /** Underlines a line with a message, or with neither clears the mark. */
  mark(line?: number, message = ''): void {
    const { state } = this.#view;
    const lines = line && line <= state.doc.lines ? [state.doc.line(line)] : [];
    const marks = lines.map(({ from, to }) => ({ from, to, message, severity: 'error' as const }));
    this.#view.dispatch(setDiagnostics(state, marks));
  }
}
