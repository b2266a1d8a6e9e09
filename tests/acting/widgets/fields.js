import Choices from 'choices.js';
import styles from 'choices.js/public/assets/styles/choices.css' with { type: 'text' };
import Inputmask from 'inputmask';

const options = ['Mull', 'Skye', 'Tiree'].map((name) => `<option>${name}</option>`).join('');
document.getElementById('app').innerHTML = `<style>${styles}</style><form>
  <label>Day <input name="day" value="15/06/2028"></label><label>Fare <input name="fare"></label>
  <label for="isles">Isles</label><select id="isles" name="isles" multiple>${options}</select>
  <button style="margin-top: 300px">Send</button></form>`;
const [form] = document.forms;
Inputmask('datetime', { inputFormat: 'dd/mm/yyyy' }).mask(form.day);
Inputmask('currency').mask(form.fare);
window.choices = new Choices(form.isles, { removeItemButton: true });
form.onsubmit = (event) => {
  event.preventDefault();
  window.log([...new FormData(form).values()]);
};
