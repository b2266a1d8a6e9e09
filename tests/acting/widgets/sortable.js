import Sortable from 'sortablejs';

const lists = [
  ['Apple', 'Bean', 'Corn'],
  ['Yam', 'Leek'],
].map((names) => {
  const list = document.createElement('ul');
  list.style = 'float: left; width: 200px';
  list.innerHTML = names.map((name) => `<li style="padding: 12px">${name}</li>`).join('');
  return document.getElementById('app').appendChild(list);
});
const onEnd = () => window.log(lists.map((list) => list.innerText.split('\n')));
for (const list of lists) Sortable.create(list, { group: 'all', animation: 150, onEnd, ...window.options });
