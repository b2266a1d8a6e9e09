import { createElement as h, startTransition, useEffect, useState } from 'react';
import { createPortal } from 'react-dom';
import { createRoot } from 'react-dom/client';

function Booking() {
  const [form, setForm] = useState({ town: 'Oslo', deck: 'Lower', day: '', seats: '1', bicycle: false, code: '' });
  const [asking, setAsking] = useState(false);
  const [fare, setFare] = useState('');
  useEffect(() => {
    if (asking) void fetch(window.fareUrl).then(async (response) => setFare(await response.text()));
  }, [asking]);
  const field = (name, { tag = 'input', tidy = (value) => value, ...props } = {}, ...children) => {
    const key = props.type === 'checkbox' ? 'checked' : 'value';
    const onChange = ({ target }) => setForm({ ...form, [name]: tidy(target[key]) });
    return h('p', null, h('label', null, name, h(tag, { ...props, [key]: form[name], onChange }, ...children)));
  };
  const confirm = h('button', { onClick: () => window.log(form) }, `Pay ${fare}`);
  return h(
    'div',
    null,
    field('town'),
    field('deck', { tag: 'select' }, h('option', null, 'Lower'), h('option', null, 'Upper')),
    field('day', { type: 'date' }),
    field('seats', { type: 'range', max: 9 }),
    field('bicycle', { type: 'checkbox' }),
    field('code', { tidy: (value) => value.replace(/\D/g, '') }),
    h('div', { onClick: () => startTransition(() => setAsking(true)) }, 'Review'),
    asking && createPortal(h('div', { role: 'dialog', 'aria-label': 'Fare' }, confirm), document.body),
  );
}

createRoot(document.getElementById('app')).render(h(Booking));
