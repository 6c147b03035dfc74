chan c_0=[1] of {byte}; chan c_1=[1] of {byte}; chan c_2=[1] of {byte}; chan c_3=[1] of {byte}; chan c_4=[1] of {byte}; chan c_5=[1] of {byte}; chan c_6=[1] of {byte}; chan c_7=[1] of {byte}; chan c_8=[1] of {byte}; chan c_9=[1] of {byte}; chan c_10=[1] of {byte}; chan c_11=[1] of {byte}; chan c_12=[1] of {byte}; chan c_13=[1] of {byte}; chan c_14=[1] of {byte}; chan c_15=[1] of {byte}; chan c_16=[1] of {byte}; chan c_17=[1] of {byte}; chan c_18=[1] of {byte}; chan c_19=[1] of {byte}; chan c_20=[1] of {byte}; chan c_21=[1] of {byte}; chan c_22=[1] of {byte}; chan c_23=[1] of {byte}; chan c_24=[1] of {byte}; chan c_25=[1] of {byte}; chan c_26=[1] of {byte}; chan c_27=[1] of {byte}; chan c_28=[1] of {byte}; chan c_29=[1] of {byte}; chan c_30=[1] of {byte}; chan c_31=[1] of {byte}; chan c_32=[1] of {byte}; chan c_33=[1] of {byte}; chan c_34=[1] of {byte}; chan c_35=[1] of {byte}; chan c_36=[1] of {byte}; chan c_37=[1] of {byte}; chan c_38=[1] of {byte}; chan c_39=[1] of {byte}; chan c_40=[1] of {byte}; chan c_41=[1] of {byte}; chan c_42=[1] of {byte}; chan c_43=[1] of {byte}; chan c_44=[1] of {byte}; chan c_45=[1] of {byte}; chan c_46=[1] of {byte}; chan c_47=[1] of {byte}; chan c_48=[1] of {byte}; chan c_49=[1] of {byte}; chan c_50=[1] of {byte}; chan c_51=[1] of {byte}; chan c_52=[1] of {byte}; chan c_53=[1] of {byte}; chan c_54=[1] of {byte}; chan c_55=[1] of {byte}; chan c_56=[1] of {byte}; chan c_57=[1] of {byte}; chan c_58=[1] of {byte}; chan c_59=[1] of {byte}; chan c_60=[1] of {byte}; chan c_61=[1] of {byte}; chan c_62=[1] of {byte}; chan c_63=[1] of {byte};
proctype P0(byte t) { byte v; xs c_1; xs c_2; xs c_4; xs c_8; xs c_16; xs c_32; v=t; c_1!v; c_2!v; c_4!v; c_8!v; c_16!v; c_32!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P1(byte t) { byte v; xr c_1; xs c_3; xs c_5; xs c_9; xs c_17; xs c_33; c_1?v; c_3!v; c_5!v; c_9!v; c_17!v; c_33!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P2(byte t) { byte v; xr c_2; xs c_6; xs c_10; xs c_18; xs c_34; c_2?v; c_6!v; c_10!v; c_18!v; c_34!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P3(byte t) { byte v; xr c_3; xs c_7; xs c_11; xs c_19; xs c_35; c_3?v; c_7!v; c_11!v; c_19!v; c_35!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P4(byte t) { byte v; xr c_4; xs c_12; xs c_20; xs c_36; c_4?v; c_12!v; c_20!v; c_36!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P5(byte t) { byte v; xr c_5; xs c_13; xs c_21; xs c_37; c_5?v; c_13!v; c_21!v; c_37!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P6(byte t) { byte v; xr c_6; xs c_14; xs c_22; xs c_38; c_6?v; c_14!v; c_22!v; c_38!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P7(byte t) { byte v; xr c_7; xs c_15; xs c_23; xs c_39; c_7?v; c_15!v; c_23!v; c_39!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P8(byte t) { byte v; xr c_8; xs c_24; xs c_40; c_8?v; c_24!v; c_40!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P9(byte t) { byte v; xr c_9; xs c_25; xs c_41; c_9?v; c_25!v; c_41!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P10(byte t) { byte v; xr c_10; xs c_26; xs c_42; c_10?v; c_26!v; c_42!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P11(byte t) { byte v; xr c_11; xs c_27; xs c_43; c_11?v; c_27!v; c_43!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P12(byte t) { byte v; xr c_12; xs c_28; xs c_44; c_12?v; c_28!v; c_44!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P13(byte t) { byte v; xr c_13; xs c_29; xs c_45; c_13?v; c_29!v; c_45!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P14(byte t) { byte v; xr c_14; xs c_30; xs c_46; c_14?v; c_30!v; c_46!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P15(byte t) { byte v; xr c_15; xs c_31; xs c_47; c_15?v; c_31!v; c_47!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P16(byte t) { byte v; xr c_16; xs c_48; c_16?v; c_48!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P17(byte t) { byte v; xr c_17; xs c_49; c_17?v; c_49!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P18(byte t) { byte v; xr c_18; xs c_50; c_18?v; c_50!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P19(byte t) { byte v; xr c_19; xs c_51; c_19?v; c_51!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P20(byte t) { byte v; xr c_20; xs c_52; c_20?v; c_52!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P21(byte t) { byte v; xr c_21; xs c_53; c_21?v; c_53!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P22(byte t) { byte v; xr c_22; xs c_54; c_22?v; c_54!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P23(byte t) { byte v; xr c_23; xs c_55; c_23?v; c_55!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P24(byte t) { byte v; xr c_24; xs c_56; c_24?v; c_56!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P25(byte t) { byte v; xr c_25; xs c_57; c_25?v; c_57!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P26(byte t) { byte v; xr c_26; xs c_58; c_26?v; c_58!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P27(byte t) { byte v; xr c_27; xs c_59; c_27?v; c_59!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P28(byte t) { byte v; xr c_28; xs c_60; c_28?v; c_60!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P29(byte t) { byte v; xr c_29; xs c_61; c_29?v; c_61!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P30(byte t) { byte v; xr c_30; xs c_62; c_30?v; c_62!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P31(byte t) { byte v; xr c_31; xs c_63; c_31?v; c_63!v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P32(byte t) { byte v; xr c_32; c_32?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P33(byte t) { byte v; xr c_33; c_33?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P34(byte t) { byte v; xr c_34; c_34?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P35(byte t) { byte v; xr c_35; c_35?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P36(byte t) { byte v; xr c_36; c_36?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P37(byte t) { byte v; xr c_37; c_37?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P38(byte t) { byte v; xr c_38; c_38?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P39(byte t) { byte v; xr c_39; c_39?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P40(byte t) { byte v; xr c_40; c_40?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P41(byte t) { byte v; xr c_41; c_41?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P42(byte t) { byte v; xr c_42; c_42?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P43(byte t) { byte v; xr c_43; c_43?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P44(byte t) { byte v; xr c_44; c_44?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P45(byte t) { byte v; xr c_45; c_45?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P46(byte t) { byte v; xr c_46; c_46?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P47(byte t) { byte v; xr c_47; c_47?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P48(byte t) { byte v; xr c_48; c_48?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P49(byte t) { byte v; xr c_49; c_49?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P50(byte t) { byte v; xr c_50; c_50?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P51(byte t) { byte v; xr c_51; c_51?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P52(byte t) { byte v; xr c_52; c_52?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P53(byte t) { byte v; xr c_53; c_53?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P54(byte t) { byte v; xr c_54; c_54?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P55(byte t) { byte v; xr c_55; c_55?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P56(byte t) { byte v; xr c_56; c_56?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P57(byte t) { byte v; xr c_57; c_57?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P58(byte t) { byte v; xr c_58; c_58?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P59(byte t) { byte v; xr c_59; c_59?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P60(byte t) { byte v; xr c_60; c_60?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P61(byte t) { byte v; xr c_61; c_61?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P62(byte t) { byte v; xr c_62; c_62?v; d_step { assert(v==t); v=0; t=0 }; end: false }
proctype P63(byte t) { byte v; xr c_63; c_63?v; d_step { assert(v==t); v=0; t=0 }; end: false }
init { byte t; atomic {
  if :: t=0 :: t=1 :: t=2 :: t=3 fi;
  run P0(t);
  run P1(t);
  run P2(t);
  run P3(t);
  run P4(t);
  run P5(t);
  run P6(t);
  run P7(t);
  run P8(t);
  run P9(t);
  run P10(t);
  run P11(t);
  run P12(t);
  run P13(t);
  run P14(t);
  run P15(t);
  run P16(t);
  run P17(t);
  run P18(t);
  run P19(t);
  run P20(t);
  run P21(t);
  run P22(t);
  run P23(t);
  run P24(t);
  run P25(t);
  run P26(t);
  run P27(t);
  run P28(t);
  run P29(t);
  run P30(t);
  run P31(t);
  run P32(t);
  run P33(t);
  run P34(t);
  run P35(t);
  run P36(t);
  run P37(t);
  run P38(t);
  run P39(t);
  run P40(t);
  run P41(t);
  run P42(t);
  run P43(t);
  run P44(t);
  run P45(t);
  run P46(t);
  run P47(t);
  run P48(t);
  run P49(t);
  run P50(t);
  run P51(t);
  run P52(t);
  run P53(t);
  run P54(t);
  run P55(t);
  run P56(t);
  run P57(t);
  run P58(t);
  run P59(t);
  run P60(t);
  run P61(t);
  run P62(t);
  run P63(t);
  t=0
} }
