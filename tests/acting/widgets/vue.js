import { createApp } from 'vue/dist/vue.esm-browser.prod.js';

createApp({
  data: () => ({ draft: '', note: '', days: [], tasks: ['Moor', 'Refuel'] }),
  template: `
    <input aria-label="Task" v-model.trim="draft" @keydown.enter="tasks.unshift(draft); draft = ''">
    <input aria-label="Note" v-model.lazy="note">
    <select aria-label="Days" v-model="days" multiple><option>Mon</option><option>Tue</option></select>
    <p v-for="task in tasks" :key="task"><span @click="tasks = tasks.filter((each) => each !== task)">Finish {{ task }}</span></p>
    <p>{{ tasks.length }} left; {{ note }}; {{ days.join() }}</p>`,
}).mount('#app');
