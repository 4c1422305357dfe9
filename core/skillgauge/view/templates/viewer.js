// Every page works without this file.
{% include "forms.js" %}
