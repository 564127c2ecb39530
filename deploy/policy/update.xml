<?xml version="1.0" encoding="UTF-8"?>
<gupdate xmlns="http://www.google.com/update2/response" protocol="2.0">
  <app appid="EXTENSION_ID">
    <updatecheck codebase="https://files.hospital.cn/yibi/yibi.crx" version="VERSION"/>
  </app>
</gupdate>
