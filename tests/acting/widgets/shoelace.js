import '@shoelace-style/shoelace/dist/components/button/button.js';
import '@shoelace-style/shoelace/dist/components/checkbox/checkbox.js';
import '@shoelace-style/shoelace/dist/components/dialog/dialog.js';
import '@shoelace-style/shoelace/dist/components/input/input.js';
import '@shoelace-style/shoelace/dist/components/option/option.js';
import '@shoelace-style/shoelace/dist/components/radio-group/radio-group.js';
import '@shoelace-style/shoelace/dist/components/radio/radio.js';
import '@shoelace-style/shoelace/dist/components/select/select.js';
import '@shoelace-style/shoelace/dist/components/switch/switch.js';
import theme from '@shoelace-style/shoelace/dist/themes/light.styles.js';

document.adoptedStyleSheets = [theme.styleSheet];
document.getElementById('app').innerHTML = `<form>
  <sl-input name="town" label="Town"></sl-input>
  <sl-select name="deck" label="Deck"><sl-option value="l">Lower</sl-option><sl-option value="u">Upper</sl-option></sl-select>
  <sl-checkbox name="bicycle">Bicycle</sl-checkbox><sl-switch name="meal">Meal</sl-switch>
  <sl-radio-group name="trip" label="Trip"><sl-radio value="s">Single</sl-radio><sl-radio value="r">Return</sl-radio></sl-radio-group>
  <sl-button onclick="document.querySelector('sl-dialog').show()">Review</sl-button></form>
  <sl-dialog label="Sure?"><sl-button onclick="log(Object.fromEntries(new FormData(document.forms[0])))">Book</sl-button></sl-dialog>`;
