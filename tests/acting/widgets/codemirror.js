import { EditorState } from '@codemirror/state';
import { EditorView, minimalSetup } from 'codemirror';

const report = EditorView.updateListener.of(
  ({ docChanged, state }) => docChanged && navigator.sendBeacon(window.reportUrl, String(state.doc)),
);
const height = EditorView.theme({ '&': { height: '300px' } });
const limit = EditorState.changeFilter.of(({ newDoc }) => newDoc.lines <= 400);
const view = new EditorView({ doc: window.source, extensions: [minimalSetup, report, height, limit] });
document.getElementById('app').append(view.dom);
